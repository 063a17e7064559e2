! Operators, and loops that resemble them, in free-form Fortran.

! expect: gemm
subroutine gemm_assumed_shape(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  call multiply(a(:m, :k), b(:k, :n), c(:m, :n))
contains
  subroutine multiply(x, y, z)
    real(8), intent(in) :: x(:, :), y(:, :)
    real(8), intent(inout) :: z(:, :)
    integer :: i, j, l
    do j = 1, size(z, 2)
      do l = 1, size(x, 2)
        do i = 1, size(z, 1)
          z(i, j) = z(i, j) + x(i, l) * y(l, j)
        end do
      end do
    end do
  end subroutine
end subroutine

! expect: gemm
subroutine gemm_allocatable(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  real(8), allocatable, save :: x(:, :), z(:, :)
  allocate (x(0:m - 1, k), z(0:m - 1, n))
  x(:, :) = a(:m, :k)
  z = 0
  do i = 0, m - 1
    do l = 1, k
      do j = 1, n
        z(i, j) = z(i, j) + x(i, l) * b(l, j)
      end do
    end do
  end do
  c(:m, :n) = z
  deallocate (x, z)
end subroutine

! expect: gemm
subroutine gemm_column_sections_f32(m, n, k, alpha, beta, a, b, c, ld)
  real :: alpha, beta, a(m, k), b(k, n), c(m, n)
  do j = 1, n
    do l = 1, k
      c(:, j) = c(:, j) + a(:, l) * b(l, j)
    end do
  end do
end subroutine

! expect: gemm
subroutine gemm_dot_product(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  do j = 1, n
    do i = 1, m
      c(i, j) = dot_product(a(i, 1:k), b(1:k, j))
    end do
  end do
end subroutine

! expect: gemm
subroutine gemm_concurrent(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  do concurrent (j = 1:n, i = 1:m)
    do l = 1, k
      c(i, j) = c(i, j) + alpha * a(l, i) * b(j, l)
    end do
  end do
end subroutine

! expect: gemm
subroutine gemm_derived_type(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  type matrix
    integer :: rows, columns
    real(8), allocatable :: at(:, :)
  end type
  type(matrix) :: x
  x%rows = m
  x%columns = k
  x%at = a(:m, :k)
  do j = 1, n
    do i = 1, x%rows
      do l = 1, x%columns
        c(i, j) = c(i, j) - x%at(i, l) * b(l, j)
      end do
    end do
  end do
end subroutine

! expect: matmul
subroutine matmul_whole(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(m, k), b(k, n), c(m, n)
  c = matmul(a, b)
end subroutine

! expect: matmul
subroutine matmul_sections_f32(m, n, k, alpha, beta, a, b, c, ld)
  real :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  c(:m, :n) = beta * c(:m, :n) + matmul(a(:m, :k), b(:k, :n))
end subroutine

! expect: matmul
subroutine matmul_transposed(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  c(:m, :n) = matmul(transpose(a(:k, :m)), b(:k, :n))
end subroutine

! expect: matmul  like: gemv
subroutine matmul_vector(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, n), b(n), c(m)
  c = matmul(a(:m, :), b)
end subroutine

! expect: syrk
subroutine syrk_by_cycle(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  do j = 1, n
    do i = 1, n
      if (i > j) cycle
      do l = 1, k
        c(i, j) = c(i, j) + a(l, i) * a(l, j)
      end do
    end do
  end do
end subroutine

! expect: trsm
subroutine trsm_right_by_reciprocal(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  real(8) :: reciprocal
  do j = 1, n
    do l = 1, j - 1
      do i = 1, m
        c(i, j) = c(i, j) - a(l, j) * c(i, l)
      end do
    end do
    reciprocal = 1 / a(j, j)
    do i = 1, m
      c(i, j) = reciprocal * c(i, j)
    end do
  end do
end subroutine

! expect: gemv
subroutine gemv_sum_of_sections(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, n), b(m), c(n)
  do j = 1, n
    c(j) = sum(a(:m, j) * b)
  end do
end subroutine

! expect: gemv
subroutine gemv_do_while_f32(m, n, k, alpha, beta, a, b, c, ld)
  real :: alpha, beta, a(ld, n), b(n), c(m)
  c = 0
  j = 1
  do while (j <= n)
    do i = m, 1, -1
      c(i) = c(i) + a(i, j) * b(j)
    end do
    j = j + 1
  end do
end subroutine

! expect: ger
subroutine ger_sections(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(m), b(n), c(ld, n)
  do j = 1, n
    c(1:m, j) = c(1:m, j) + alpha * b(j) * a
  end do
end subroutine

! expect: trsv
subroutine trsv_dot_product(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, n), b(n), c(n)
  do i = n, 1, -1
    c(i) = (c(i) - dot_product(a(i, i + 1:n), c(i + 1:n))) / a(i, i)
  end do
end subroutine

! expect: dot
subroutine dot_intrinsic(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(n), b(n), c(1)
  c(1) = dot_product(a, b)
end subroutine

! expect: axpy
subroutine axpy_arrays(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(n), b(n), c(n)
  c = c + alpha * a
end subroutine

! expect: scal
subroutine scal_arrays_f32(m, n, k, alpha, beta, a, b, c, ld)
  real :: alpha, beta, a(n), b(n), c(n)
  c = c * alpha
end subroutine

! expect: nrm2
subroutine nrm2_arrays(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(n), b(n), c(1)
  c(1) = sqrt(sum(a**2))
end subroutine

! expect: csr_mv
subroutine csr_into_memory_f32(m, n, k, alpha, beta, a, b, c, ld, starts, columns)
  real :: alpha, beta, a(*), b(n), c(n)
  integer :: starts(n + 1), columns(*), p
  do i = 1, n
    c(i) = 0
    do p = starts(i), starts(i + 1) - 1
      c(i) = c(i) + a(p) * b(columns(p))
    end do
  end do
end subroutine

! expect: nothing  like: ger
subroutine elementwise_product(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  c(:m, :n) = a(:m, :n) * b(:m, :n)
end subroutine

! expect: nothing  like: gemm
subroutine exits_when_converged(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(ld, *), b(ld, *), c(ld, *)
  do j = 1, n
    do i = 1, m
      do l = 1, k
        c(i, j) = c(i, j) + a(i, l) * b(l, j)
        if (abs(c(i, j)) < 0.01d0) exit
      end do
    end do
  end do
end subroutine

! expect: nothing  like: dot
subroutine masked_sum(m, n, k, alpha, beta, a, b, c, ld)
  real(8) :: alpha, beta, a(n), b(n), c(1)
  c(1) = sum(a * b, mask=a > 0)
end subroutine
