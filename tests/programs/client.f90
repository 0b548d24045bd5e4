! The parts of the Fortran module that the example leaves out, on one rank.
program client
  use, intrinsic :: iso_c_binding
  use amgscale
  use mpi
  implicit none

  integer, parameter :: n = 200
  integer(c_int64_t) :: row_start(n + 1), column(3 * n)
  real(c_double) :: values(3 * n), b(n), x(n), ones(1, n), number
  character(:), allocatable :: text
  character(16) :: padded = "max-it"
  type(amgscale_solver) :: solver
  integer :: i, j, e, error

  call MPI_Init(error)
  e = 1
  do i = 1, n
    row_start(i) = e
    do j = max(i - 1, 1), min(i + 1, n)
      column(e) = j
      values(e) = merge(2, -1, i == j)
      e = e + 1
    end do
  end do
  row_start(n + 1) = e
  b = 1
  ones = 1

  call expect(AMGSCALE_OK, amgscale_create(MPI_COMM_WORLD, solver))
  call expect(AMGSCALE_OK, amgscale_set_option(solver, "backend", "cpu"))
  call expect(AMGSCALE_OK, amgscale_set_option(solver, padded, "  77 "))
  call expect(AMGSCALE_OK, amgscale_get_text(solver, "options/max-it", text))
  if (text /= "77" .or. len(text) /= 2) error stop text
  if (len(amgscale_message(solver)) /= 0) error stop "message"
  call expect(AMGSCALE_OK, amgscale_set_stream(solver, 0_c_intptr_t))

  column(1) = 0
  call expect(AMGSCALE_BAD_INPUT, amgscale_set_matrix(solver, n, row_start, column, values))
  if (amgscale_message(solver) /= "entry (1, 0) is out of range: columns go from 1 to 200") error stop "message"
  column(1) = 1
  call expect(AMGSCALE_MACHINE, amgscale_set_matrix(solver, n, row_start, column, values, "device"))
  call expect(AMGSCALE_OK, amgscale_set_matrix(solver, n, row_start, column, values, memory="host"))
  call expect(AMGSCALE_OK, amgscale_set_coordinates(solver, 1, ones))
  call expect(AMGSCALE_OK, amgscale_set_near_nullspace(solver, 1, ones))
  call expect(AMGSCALE_OK, amgscale_setup(solver))

  call expect(AMGSCALE_OK, amgscale_solve(solver, b, x))
  if (maxval(abs(x - [(i * (n + 1 - i) / 2.0d0, i=1, n)])) > 1d-3) error stop "solution"
  number = sum(x)
  call expect(AMGSCALE_OK, amgscale_apply(solver, b, x))
  if (sum(x) < 0.3 * number .or. sum(x) > 1.1 * number) error stop "cycle"
  call expect(AMGSCALE_OK, amgscale_report_solve(solver, 1, 0.5d0))
  call expect(AMGSCALE_OK, amgscale_get_number(solver, "steps", number))
  if (nint(number) /= 2) error stop "steps"

  call amgscale_destroy(solver)
  call MPI_Finalize(error)
  print '(a)', "passed"

contains

  subroutine expect(wanted, status)
    integer, intent(in) :: wanted, status
    if (status /= wanted) error stop amgscale_message(solver)
  end subroutine

end program
