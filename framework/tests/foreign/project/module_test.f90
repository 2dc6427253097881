! What the Fortran module adds to the C API. With `unchecked` it fails a call that has no `stat`,
! and with `stop` a body stops the program.
module bodies
  use, intrinsic :: iso_fortran_env
  use rivno
  implicit none

  type :: particle
    integer :: id
    real(real64) :: speed
  end type

  type :: tracked
    integer(int64) :: tag
    type(particle) :: part
  end type

  type :: mixture
    real(real64), allocatable :: species(:)
  end type

  integer :: steps(100) = 0

contains

  recursive subroutine add_indices(first, last, total)
    integer(int64), intent(in) :: first, last
    integer(int64), intent(inout) :: total
    total = total + (first + last)*(last - first + 1)/2
  end subroutine

  subroutine least_index(first, last, total)
    integer(int64), intent(in) :: first, last
    real(real32), intent(inout) :: total
    total = min(total, real(min(first, last), real32))
  end subroutine

  subroutine add_phases(first, last, total)
    integer(int64), intent(in) :: first, last
    complex(real64), intent(inout) :: total
    total = total + (last - first + 1)*(1, -2)
  end subroutine

  subroutine count_remainders(first, last, total)
    integer(int64), intent(in) :: first, last
    integer(int32), intent(inout) :: total(:)
    integer(int64) :: i
    do i = first, last
      total(mod(i, 3_int64) + 1) = total(mod(i, 3_int64) + 1) + 1
    end do
  end subroutine

  ! The total is the first and the last index so far, or two zeros.
  subroutine span_indices(first, last, total)
    integer(int64), intent(in) :: first, last
    integer(int64), intent(inout) :: total(:)
    call join_spans(total, [first, last])
  end subroutine

  subroutine join_spans(left, right)
    integer(int64), intent(inout) :: left(:)
    integer(int64), intent(in) :: right(:)
    if (right(1) == 0) return
    if (left(1) /= 0 .and. left(2) + 1 /= right(1)) call rivno_fail("out of order")
    if (left(1) == 0) left(1) = right(1)
    left(2) = right(2)
  end subroutine

  subroutine fail_at_seven(first, last, total)
    integer(int64), intent(in) :: first, last
    real(real64), intent(inout) :: total
    total = total + 1
    if (first <= 7 .and. 7 <= last) call rivno_fail("no convergence")
  end subroutine

  subroutine reverse(cell)
    real(real64), intent(inout) :: cell(:)
    cell = cell(size(cell):1:-1)
  end subroutine

  subroutine negate(cell)
    real(real64), intent(inout) :: cell
    cell = -cell
  end subroutine

  subroutine accelerate(cell)
    type(particle), intent(inout) :: cell
    cell%speed = cell%speed + cell%id
  end subroutine

  subroutine step(cell)
    integer, intent(inout) :: cell
    integer :: i
    real(real64), volatile :: load
    do i = 1, 200000
      load = i
    end do
    steps(cell) = steps(cell) + 1
  end subroutine

  subroutine dilute(cell)
    type(mixture), intent(inout) :: cell
    cell%species = cell%species/2
  end subroutine

  subroutine stop_at_seven(first, last, total)
    integer(int64), intent(in) :: first, last
    real(real64), intent(inout) :: total
    total = total + 1
    if (first > 7 .or. 7 > last) return
    print *, "negative density"
    stop
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what//": "//rivno_message()
  end subroutine
end module

program module_test
  use bodies
  use mpi
  implicit none
  type(rivno_runtime) :: runtime
  type(tracked) :: tracks(50)
  type(particle), allocatable :: particles(:)
  real(real64), allocatable :: columns(:, :)
  integer(int64) :: sum, span(2)
  integer(int32) :: counts(3)
  real(real32) :: least
  real(real64) :: untouched
  complex(real64) :: phase
  integer :: rank, half, stat, i
  integer, allocatable :: indices(:)
  type(mixture) :: mixtures(20)
  character(5) :: names(3) = "argon"
  character(20) :: trick

  call MPI_Init(stat)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, stat)
  call MPI_Comm_split(MPI_COMM_WORLD, mod(rank, 2), rank, half, stat)
  call rivno_create(runtime, half, ["--balanse=all"], stat)
  call expect(stat == RIVNO_ERROR .and. index(rivno_message(), "balanse") > 0, "a wrong flag")
  call rivno_create(runtime, half, ["--grain=5"])

  untouched = 42
  call get_command_argument(1, trick)
  if (trick == "stop") call rivno_reduce(runtime, "stopping", 1, 7, stop_at_seven, untouched)
  if (trick == "unchecked" .and. mod(rank, 2) == 0) then
    call rivno_reduce(runtime, "failing", 1, 100, fail_at_seven, untouched)
  end if
  call rivno_reduce(runtime, "failing", 7, 7, fail_at_seven, untouched, stat=stat)
  call expect(stat == RIVNO_ERROR .and. untouched == 42, "a failure")
  call expect(index(rivno_message(), "in item 7: no convergence") > 0, "its message")

  call rivno_reduce(runtime, "sum", -2, 1000_int64, add_indices, sum, thread_safe=.true.)
  call expect(sum == 500497, "both bounds count")
  call rivno_reduce(runtime, "sum", 5, 2, add_indices, sum)
  call expect(sum == 0, "no items")
  call rivno_reduce(runtime, "least", 3, 1000, least_index, least, op=RIVNO_MIN)
  call expect(least == 3, "a minimum")
  call rivno_reduce(runtime, "phase", 1, 1000, add_phases, phase)
  call expect(phase == (1000, -2000), "a complex sum")
  call rivno_reduce(runtime, "phase", 1, 1000, add_phases, phase, op=RIVNO_MAX, stat=stat)
  call expect(stat == RIVNO_ERROR, "a complex maximum")
  call rivno_reduce(runtime, "remainders", 1, 1000, count_remainders, counts, tally=.true.)
  call expect(all(counts == [333, 334, 333]), "a tally")
  span = 0
  call rivno_reduce(runtime, "span", 1, 1000, span_indices, span, merge=join_spans)
  call expect(all(span == [1, 1000]), "an ordered merge")

  columns = reshape([(real(i, real64), i=1, 300*rank)], [3, 100*rank])
  call rivno_for_each(runtime, "reverse", columns, reverse)
  call expect(all(columns(1, :) == [(3*i, i=1, 100*rank)]), "columns")
  particles = [(particle(i, 0.5), i=1, 4 + 100*rank)]
  call rivno_for_each_derived(runtime, "accelerate", particles, accelerate)
  call expect(all(particles%speed == particles%id + 0.5), "cells of a derived type")
  call rivno_for_each_derived(runtime, "accelerate", particles(::2), accelerate, stat=stat)
  call expect(index(rivno_message(), "not contiguous") > 0, "cells with gaps")
  call rivno_for_each(runtime, "negate", particles%speed, negate)
  call expect(all(particles%speed == -particles%id - 0.5), "a number in each cell")
  tracks = [(tracked(7, particle(i, 0.5)), i=1, size(tracks))]
  call rivno_for_each_derived(runtime, "accelerate", tracks%part, accelerate)
  call expect(all(tracks%tag == 7 .and. tracks%part%speed == tracks%part%id + 0.5), "a part of each")

  indices = [(i, i=1, merge(100, 0, rank == 0))]
  call rivno_for_each(runtime, "step", indices, step)
  call expect(all(steps == merge(1, 0, rank == 0)), "integer cells stay on their rank")
  call rivno_for_each_derived(runtime, "names", names, accelerate, stat=stat)
  call expect(index(rivno_message(), "strings") > 0, "strings")
  do i = 1, size(mixtures)
    mixtures(i)%species = [2, 4]
  end do
  call rivno_for_each_derived(runtime, "dilute", mixtures, dilute, stat=stat)
  call MPI_Comm_size(half, i, rank)
  call expect((i > 1) .eqv. (index(rivno_message(), "allocatable") > 0), "an allocatable part")

  call rivno_destroy(runtime)
  call MPI_Finalize(stat)
end program
