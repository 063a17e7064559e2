! All numbers are small integers, so every order of summing prints the same.
program matmuls
  real(8) :: a(60, 50), b(50, 40), x(50), y(60)
  complex(4) :: z(40, 40)
  integer :: whole(20, 20)
  a = reshape([(mod(7 * i, 11), i = 1, size(a))], shape(a))
  b = reshape([(mod(5 * i, 7), i = 1, size(b))], shape(b))
  x = a(1, :)
  y = a(:, 2)
  z = cmplx(a(:40, :40), b(:40, :), 4)
  whole = int(a(:20, :20))
  call show(matmul(a, b))
  call show(matmul(transpose(a), a))
  call show(matmul(a(::2, :), b(:, 40:1:-1)))
  call show(dble(aimag(matmul(z, z))))
  print *, matmul(a, x), matmul(y, a)
  print *, sum(matmul(whole, whole))
  call as_written(a, b)
contains
  subroutine show(c)
    real(8) :: c(:, :)
    print *, shape(c), sum(c), c(2, 3), c(size(c, 1), 1)
  end subroutine

  ! shunt: off
  subroutine as_written(a, b)
    real(8) :: a(:, :), b(:, :)
    call show(matmul(a, b))
  end subroutine
end program
