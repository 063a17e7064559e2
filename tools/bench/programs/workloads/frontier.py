"""Points on the efficient frontier of a long-only portfolio, each a dense quadratic programme for CVXOPT."""

import random

from cvxopt import matrix, solvers, spdiag

ASSETS = 900
FACTORS = 30
RISK_AVERSIONS = (1.0, 3.0, 10.0, 30.0, 100.0)

draw = random.Random(1)
loadings = matrix([draw.gauss(0, 0.04) for _ in range(ASSETS * FACTORS)], (ASSETS, FACTORS))
covariance = loadings * loadings.T + spdiag([draw.uniform(0.01, 0.09) for _ in range(ASSETS)])
returns = matrix([draw.gauss(0.06, 0.03) for _ in range(ASSETS)])
no_shorts = matrix(spdiag([-1.0] * ASSETS)), matrix(0.0, (ASSETS, 1))
fully_invested = matrix(1.0, (1, ASSETS)), matrix(1.0)


def best_utility(aversion: float) -> float:
    solution = solvers.qp(aversion * covariance, -returns, *no_shorts, *fully_invested)
    return -float(solution["primal objective"])


print(f"result {sum(map(best_utility, RISK_AVERSIONS)):.12g}")
