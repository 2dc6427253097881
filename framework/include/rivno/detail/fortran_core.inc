! All of the Fortran module that is the same for every type of number. Whatever a callback's thread
! may enter is recursive, so that no compiler keeps its variables in static memory.
module rivno_detail_core
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, output_unit
  use rivno_detail_c
#ifndef RIVNO_NO_MPI_F08
  use mpi_f08, only: MPI_Comm
#endif
  implicit none
  private
  public :: rivno_runtime, rivno_create, rivno_destroy, rivno_fail, rivno_message
  public :: RIVNO_SUCCESS, RIVNO_ERROR, RIVNO_STOPPED, RIVNO_SUM, RIVNO_MIN, RIVNO_MAX
  public :: rivno_for_each_derived, run_reduction, run_cells, run_fields

  integer, parameter :: gfortran_character_type = 5

  type :: rivno_runtime
    private
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int) :: rank = 0
  end type

  interface rivno_create
    module procedure create_on_handle
#ifndef RIVNO_NO_MPI_F08
    module procedure create_on_f08
#endif
  end interface

  type :: element_callback
    procedure(), pointer, nopass :: body => null()
  end type

contains

  recursive subroutine create_on_handle(runtime, comm, flags, stat)
    type(rivno_runtime), intent(out) :: runtime
    integer, intent(in) :: comm
    character(*), intent(in), optional :: flags(:)
    integer, intent(out), optional :: stat
    character(:), allocatable :: words, word
    integer :: count, i, length
    integer(c_int) :: status

    count = command_argument_count()
    if (present(flags)) count = size(flags)
    words = ""
    do i = 1, count
      if (present(flags)) then
        word = trim(flags(i))
      else
        call get_command_argument(i, length=length)
        word = repeat(" ", length)
        if (length > 0) call get_command_argument(i, word)
      end if
      words = words//word//c_null_char
    end do
    status = c_create(int(comm, c_int), words, int(count, c_int), logical(present(flags), c_bool), &
                      runtime%handle, runtime%rank)
    call conclude(runtime, status, stat)
  end subroutine

#ifndef RIVNO_NO_MPI_F08
  recursive subroutine create_on_f08(runtime, comm, flags, stat)
    type(rivno_runtime), intent(out) :: runtime
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in), optional :: flags(:)
    integer, intent(out), optional :: stat
    call create_on_handle(runtime, int(comm%MPI_VAL), flags, stat)
  end subroutine
#endif

  recursive subroutine rivno_destroy(runtime, stat)
    type(rivno_runtime), intent(inout) :: runtime
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = c_destroy(runtime%handle)
    if (status == RIVNO_SUCCESS) runtime%handle = c_null_ptr
    call conclude(runtime, status, stat)
  end subroutine

  recursive subroutine rivno_fail(text)
    character(*), intent(in) :: text
    integer(c_int) :: ignored
    ignored = c_fail(trim(text)//c_null_char)
  end subroutine

  recursive function rivno_message() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_message(), letters, [c_length(c_message())])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  ! `given` has its callbacks and type. A complex number is two `parts`.
  recursive subroutine run_reduction(runtime, name, first, last, given, total, count, parts, op, &
                                     thread_safe, tally, min_size, fingerprint, stat)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name
    class(*), intent(in) :: first, last
    type(c_reduction), intent(in) :: given
    type(c_ptr), intent(in) :: total
    integer(int64), intent(in) :: count
    integer, intent(in) :: parts
    integer, intent(in), optional :: op, min_size
    logical, intent(in), optional :: thread_safe, tally
    character(*), intent(in), optional :: fingerprint
    integer, intent(out), optional :: stat
    character(:, c_char), allocatable, target :: c_name, c_fingerprint
    character(80) :: objection
    type(c_reduction) :: loop
    integer(c_int) :: status

    objection = ""
    loop = given
    c_name = trim(name)//c_null_char
    loop%name = c_loc(c_name)
    call widen(first, loop%begin, objection)
    call widen(last, loop%end, objection)
    if (loop%begin < -huge(loop%begin)) then
      objection = "its first index is below -huge(0_int64)"
    else
      loop%begin = loop%begin - 1
    end if
    if (.not. c_associated(loop%merge)) loop%op = RIVNO_SUM
    if (present(op)) loop%op = int(op, c_int)
    if (parts > 1 .and. any(loop%op == [RIVNO_MIN, RIVNO_MAX])) then
      objection = "complex numbers have no minimum or maximum"
    end if
    loop%thread_safe = switch(thread_safe)
    loop%tally = switch(tally)
    if (present(min_size)) loop%min_size = min_size
    if (present(fingerprint)) then
      c_fingerprint = trim(fingerprint)//c_null_char
      loop%fingerprint = c_loc(c_fingerprint)
    end if
    status = c_reduce(runtime%handle, loop, total, count*parts, trim(objection)//c_null_char)
    call conclude(runtime, status, stat)
  end subroutine

  ! `given` has its callback and the size of a cell.
  recursive subroutine run_cells(runtime, name, given, cells, count, objection, integers, &
                                 thread_safe, stat, cells_are_values)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name, objection
    type(c_cell_loop), intent(in) :: given
    type(c_ptr), intent(in) :: cells
    integer(int64), intent(in) :: count
    logical, intent(in) :: integers
    logical, intent(in), optional :: thread_safe, cells_are_values
    integer, intent(out), optional :: stat
    character(:, c_char), allocatable, target :: c_name
    type(c_cell_loop) :: loop
    integer(c_int) :: status

    loop = given
    c_name = trim(name)//c_null_char
    loop%name = c_loc(c_name)
    loop%thread_safe = switch(thread_safe)
    if (present(cells_are_values)) loop%cells_are_values = switch(cells_are_values)
    status = c_for_each(runtime%handle, loop, cells, count, trim(objection)//c_null_char, &
                        logical(integers, c_bool))
    call conclude(runtime, status, stat)
  end subroutine

  ! `given` has its callback.
  recursive subroutine run_fields(runtime, name, given, fields, objection, integers, thread_safe, &
                                  stat, cells_are_values)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name, objection
    type(c_field_loop), intent(in) :: given
    type(c_field), intent(in) :: fields(:)
    logical, intent(in) :: integers
    logical, intent(in), optional :: thread_safe, cells_are_values
    integer, intent(out), optional :: stat
    character(:, c_char), allocatable, target :: c_name
    type(c_field_loop) :: loop
    integer(c_int) :: status

    loop = given
    c_name = trim(name)//c_null_char
    loop%name = c_loc(c_name)
    loop%thread_safe = switch(thread_safe)
    loop%cells_are_values = merge(switch(cells_are_values), 1_c_int, integers)
    status = c_for_each_fields(runtime%handle, loop, fields, size(fields, kind=c_int), &
                               trim(objection)//c_null_char, logical(integers, c_bool))
    call conclude(runtime, status, stat)
  end subroutine

  ! Each element is a cell. No interface could name the program's own type, so `body` has none.
  ! With class(*) in place of type(*), gfortran would lose the stride and offset of `cells%part`.
  recursive subroutine rivno_for_each_derived(runtime, name, cells, body, thread_safe, stat, &
                                              cells_are_values)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name
    type(*), intent(inout), target :: cells(:)
    external :: body
    logical, intent(in), optional :: thread_safe, cells_are_values
    integer, intent(out), optional :: stat
    type(element_callback), target :: callback
    type(c_cell_loop) :: loop
    type(c_ptr) :: start
    character(80) :: objection
    integer(int64) :: count

    callback%body => body
    loop%body = c_funloc(call_on_element)
    loop%data = c_loc(callback)
    loop%cell_bytes = c_element_bytes(cells)
    count = size(cells, kind=int64)
    start = c_null_ptr
    objection = ""
    if (count > 1 .and. .not. is_contiguous(cells)) then
      objection = "its cells are not contiguous"
    else if (count > 0) then
      start = c_loc(cells)
    end if
#ifdef __GFORTRAN__
    if (c_element_type(cells) == gfortran_character_type) then
      objection = "its cells are strings, and not of a derived type"
    end if
#endif
    call run_cells(runtime, name, loop, start, count, objection, .false., thread_safe, stat, &
                   cells_are_values)
  end subroutine

  recursive integer(c_int) function call_on_element(cell, data) result(status) bind(C, name="")
    type(c_ptr), value :: cell, data
    type(element_callback), pointer :: callback
    integer(int8), pointer :: first_byte
    call c_f_pointer(data, callback)
    call c_f_pointer(cell, first_byte)
    call callback%body(first_byte)
    status = 0
  end function

  ! Bounds may be of any two kinds, as in `1, n`.
  recursive subroutine widen(bound, wide, objection)
    class(*), intent(in) :: bound
    integer(int64), intent(inout) :: wide
    character(*), intent(inout) :: objection
    select type (bound)
    type is (integer(int16))
      wide = bound
    type is (integer(int32))
      wide = bound
    type is (integer(int64))
      wide = bound
    class default
      objection = "its bounds must be integers of 16, 32 or 64 bits"
    end select
  end subroutine

  recursive integer(c_int) function switch(wish) result(setting)
    logical, intent(in), optional :: wish
    setting = 0
    if (present(wish)) setting = merge(1_c_int, 0_c_int, wish)
  end function

  recursive subroutine conclude(runtime, status, stat)
    type(rivno_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= RIVNO_SUCCESS) then
      flush (output_unit)
      call c_abort(runtime%rank)
    end if
  end subroutine
end module
