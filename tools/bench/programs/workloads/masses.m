% A chain of masses on springs, pushed at both ends: an LQG controller, its reduction by balanced truncation, and
% the response of the closed loop.
pkg load control
n = 100;
e = ones(n, 1);
stiffness = 100 * full(spdiags([-e 2*e -e], -1:1, n, n));
damping = 0.002 * stiffness + 0.05 * eye(n);
pushed = eye(n)(:, [1 n]);
seen = eye(n)(round(n * [0.2 0.45 0.9]), :);
A = [zeros(n) eye(n); -stiffness -damping];
B = [zeros(n, 2); pushed];
C = [seen zeros(3, n)];
plant = ss(A, B, C, 0);

K = lqr(plant, blkdiag(stiffness, eye(n)), 0.1 * eye(2));
L = lqe(A, B, C, eye(2), 1e-4 * eye(3));
controller = btamodred(ss(A - B * K - L * C, L, K, 0), 40);
loop = feedback(plant, controller);

gains = sigma(loop, logspace(-1, 1.5, 200));
response = step(loop, 0:0.02:60);
% A product, so that an error in any part shows at its own relative size.
printf("result %.12g\n", norm(loop, 2) * max(gains(:)) * norm(response(:)));
