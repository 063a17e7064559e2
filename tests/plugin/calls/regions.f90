! As regions.c, with descriptors and the copies of array sections.
module cases
  implicit none
  real(8), allocatable :: kept(:, :, :)
  integer, allocatable :: places(:)
contains
  subroutine sections(n, a, c)
    integer :: n, i
    real(8) :: a(:, :, :), c(:, :, :)
    do i = 1, size(c, 3)  ! REGION
      call dgemm('N', 'N', n, n, n, 1d0, a(:, :, i), n, a(:, :, 1), n, 0d0, c(:, :, i), n)
    end do
  end subroutine

  subroutine through_module(n, a)
    integer :: n, i
    real(8) :: a(n, n, *)
    do i = 1, size(places)  ! REGION
      call dgemm('N', 'T', n, n, n, dble(i), a(1, 1, i), n, a, n, 0d0, kept(1, 1, places(i)), n)
    end do
  end subroutine
end module

subroutine explicit(n, count, a, c)
  integer count
  real(8) a(n, n, count), c(n, n, count)
  do i = 1, count  ! REGION
    call dgemm('T', 'N', n, n, n, 1d0, a(1, 1, i), n, a, n, 0d0, c(1, 1, i), n)
  end do
end

subroutine reads_result(n, count, a, c, total)
  integer count
  real(8) a(n, n, count), c(n, n, count), total
  total = 0
  do i = 1, count
    call dgemm('N', 'N', n, n, n, 1d0, a(1, 1, i), n, a, n, 0d0, c(1, 1, i), n)
    total = total + c(1, 1, i)
  end do
end

subroutine from_expression(n, count, a, c)
  integer count
  real(8) a(n, n, count), c(n, n, count)
  do i = 1, count
    call dgemm('N', 'N', n, n, n, 1d0, 2 * a(:, :, i), n, a, n, 0d0, c(1, 1, i), n)
  end do
end

program regions
  use cases
  integer, parameter :: n = 48, turns = 24
  real(8), allocatable :: a(:, :, :), c(:, :, :), wide(:, :, :)
  real(8) total
  a = reshape([(dble(mod(7 * i, 11)), i = 1, n * n * turns)], [n, n, turns])
  c = a
  kept = a
  places = [(turns + 1 - i, i = 1, turns)]
  allocate(wide(2 * n, n, turns), source=0d0)
  call sections(n, a, c)
  print *, c(n, n, turns), sum(c)
  call sections(n, a, wide(1::2, :, :))
  print *, wide(1, n, turns), sum(wide)
  call through_module(n, a)
  print *, kept(1, 1, 1), sum(kept)
  call explicit(n, turns, a, c)
  print *, c(n, n, turns), sum(c)
  call reads_result(n, turns, a, c, total)
  print *, total
  call from_expression(n, turns, a, c)
  print *, sum(c)
end program
