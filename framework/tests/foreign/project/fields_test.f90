! Cells in separate arrays. With the argument `kind`, a body asks for a pointer of the wrong kind.
module fields_bodies
  use iso_c_binding, only: c_int
  use iso_fortran_env, only: real32, real64
  use rivno
  implicit none
  integer :: rank
  interface
    integer(c_int) function usleep(microseconds) bind(C)
      import
      integer(c_int), value :: microseconds
    end function
  end interface
contains
  ! Rank 0's cells are slow.
  recursive subroutine react(cell)
    type(rivno_cell), intent(in) :: cell
    real(real64), pointer :: id, by_cell(:), by_species(:)
    integer, pointer :: ran_on
    call rivno_get(cell, 1, id)
    call rivno_get(cell, 2, by_cell)
    call rivno_get(cell, 3, by_species)
    call rivno_get(cell, 4, ran_on)
    if (id < 1000) ran_on = usleep(5000)
    ran_on = rank
    by_species = by_species + by_cell
    by_cell = id
  end subroutine

  subroutine wrong_kind(cell)
    type(rivno_cell), intent(in) :: cell
    real(real32), pointer :: id
    call rivno_get(cell, 1, id)
  end subroutine
end module

program fields_test
  use mpi_f08
  use fields_bodies
  implicit none
  integer, parameter :: n = 40, species = 3
  type(rivno_runtime) :: runtime
  real(real64), target :: ids(n), by_cell(species, n), padded(0:n + 1, species)
  integer, allocatable, target :: ran_on(:)
  integer :: ranks, i, k, step, stat
  logical :: has_moved

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call rivno_create(runtime, MPI_COMM_WORLD)
  allocate (ran_on(n))
  ids = [(1000*rank + i, i=1, n)]
  if (command_argument_count() > 0) call rivno_for_each(runtime, "kind", [rivno_in(ids)], wrong_kind)

  do step = 1, 100
    by_cell = reshape([(i, i=1, species*n)], [species, n])
    padded = 0.5
    call rivno_for_each(runtime, "react", [rivno_in(ids), rivno_inout(by_cell), &
                        rivno_inout(padded(1:n, :), cell_dim=1), rivno_out(ran_on)], react)
    do k = 1, species
      if (any(by_cell(k, :) /= ids)) error stop "a column is wrong"
      if (any(padded(1:n, k) /= [(0.5 + species*(i - 1) + k, i=1, n)])) error stop "a row is wrong"
    end do
    if (any(padded(0, :) /= 0.5) .or. any(padded(n + 1, :) /= 0.5)) error stop "the padding changed"
    has_moved = ranks == 1 .or. any(ran_on /= rank)
    call MPI_Bcast(has_moved, 1, MPI_LOGICAL, 0, MPI_COMM_WORLD)
    if (has_moved) exit
  end do
  if (.not. has_moved) error stop "no cell left rank 0"

  call rivno_for_each(runtime, "short", [rivno_in(ids), rivno_out(ran_on(2:))], react, stat=stat)
  call expect("field 1 has 40 cells, and field 2 has 39")
  call rivno_for_each(runtime, "long", [rivno_in(ids), rivno_inout(padded, cell_dim=1)], react, stat=stat)
  call expect("field 1 has 40 cells, and field 2 has 42")
  call rivno_for_each(runtime, "gaps", [rivno_inout(ids(::2))], react, stat=stat)
  call expect("not contiguous")
  call rivno_for_each(runtime, "part", [rivno_inout(by_cell(:2, :))], react, stat=stat)
  call expect("not contiguous")
  call rivno_for_each(runtime, "dim", [rivno_inout(by_cell, cell_dim=3)], react, stat=stat)
  call expect("cell_dim must be 1 or 2")
  call rivno_for_each(runtime, "none", [rivno_in(ids(:0)), rivno_out(padded(:-1, :), 1)], react)
  call rivno_destroy(runtime)
  call MPI_Finalize()
contains
  subroutine expect(words)
    character(*), intent(in) :: words
    if (stat == RIVNO_ERROR .and. index(rivno_message(), words) > 0) return
    print *, "wanted '", words, "', and got '", rivno_message(), "'"
    error stop
  end subroutine
end program
