! The inside of a module with the loops over one type of number, whose callbacks the compiler checks.
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use rivno_detail_c
  use rivno_detail_core, only: rivno_runtime, run_cells, run_reduction
  use rivno_detail_fields, only: rivno_field, rivno_cell, field_of, find_values
  implicit none
  private
  public :: rivno_reduce, rivno_for_each, rivno_in, rivno_out, rivno_inout, rivno_get

  logical, parameter :: integers = RIVNO_C_TYPE <= c_type_int64
  integer, parameter :: number_kind(2) = [RIVNO_C_TYPE, RIVNO_PARTS]

  interface rivno_reduce
    module procedure reduce_scalar, reduce_array
  end interface

  interface rivno_for_each
    module procedure for_each_number, for_each_column
  end interface

  interface rivno_in
    module procedure in_vector, in_matrix
  end interface

  interface rivno_out
    module procedure out_vector, out_matrix
  end interface

  interface rivno_inout
    module procedure inout_vector, inout_matrix
  end interface

  interface rivno_get
    module procedure get_number, get_numbers
  end interface

  abstract interface
    subroutine scalar_body(first, last, total)
      import
      integer(int64), intent(in) :: first, last
      RIVNO_NUMBER, intent(inout) :: total
    end subroutine

    subroutine array_body(first, last, total)
      import
      integer(int64), intent(in) :: first, last
      RIVNO_NUMBER, intent(inout) :: total(:)
    end subroutine

    subroutine array_merge(left, right)
      import
      RIVNO_NUMBER, intent(inout) :: left(:)
      RIVNO_NUMBER, intent(in) :: right(:)
    end subroutine

    subroutine number_body(cell)
      import
      RIVNO_NUMBER, intent(inout) :: cell
    end subroutine

    subroutine column_body(cell)
      import
      RIVNO_NUMBER, intent(inout) :: cell(:)
    end subroutine
  end interface

  type :: callbacks
    integer(int64) :: length = 1
    procedure(scalar_body), pointer, nopass :: scalar => null()
    procedure(array_body), pointer, nopass :: array => null()
    procedure(array_merge), pointer, nopass :: merge => null()
    procedure(number_body), pointer, nopass :: number => null()
    procedure(column_body), pointer, nopass :: column => null()
  end type

contains

  recursive subroutine reduce_scalar(runtime, name, first, last, body, total, op, thread_safe, &
                                     min_size, fingerprint, stat)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name
    class(*), intent(in) :: first, last
    procedure(scalar_body) :: body
    RIVNO_NUMBER, intent(inout), target :: total
    integer, intent(in), optional :: op, min_size
    logical, intent(in), optional :: thread_safe
    character(*), intent(in), optional :: fingerprint
    integer, intent(out), optional :: stat
    type(callbacks), target :: given
    type(c_reduction) :: loop

    given%scalar => body
    loop%body = c_funloc(call_body)
    loop%data = c_loc(given)
    loop%type = RIVNO_C_TYPE
    call run_reduction(runtime, name, first, last, loop, c_loc(total), 1_int64, RIVNO_PARTS, op, &
                       thread_safe, .false., min_size, fingerprint, stat)
  end subroutine

  recursive subroutine reduce_array(runtime, name, first, last, body, total, op, merge, &
                                    thread_safe, tally, min_size, fingerprint, stat)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name
    class(*), intent(in) :: first, last
    procedure(array_body) :: body
    RIVNO_NUMBER, intent(inout), contiguous, target :: total(:)
    integer, intent(in), optional :: op, min_size
    procedure(array_merge), optional :: merge
    logical, intent(in), optional :: thread_safe, tally
    character(*), intent(in), optional :: fingerprint
    integer, intent(out), optional :: stat
    type(callbacks), target :: given
    type(c_reduction) :: loop
    type(c_ptr) :: start

    given%length = size(total, kind=int64)
    given%array => body
    loop%body = c_funloc(call_body)
    loop%data = c_loc(given)
    loop%type = RIVNO_C_TYPE
    if (present(merge)) then
      given%merge => merge
      loop%merge = c_funloc(call_merge)
    end if
    start = c_null_ptr
    if (given%length > 0) start = c_loc(total)
    call run_reduction(runtime, name, first, last, loop, start, given%length, RIVNO_PARTS, op, &
                       thread_safe, tally, min_size, fingerprint, stat)
  end subroutine

  recursive subroutine for_each_number(runtime, name, cells, body, thread_safe, stat, &
                                       cells_are_values)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name
    RIVNO_NUMBER, intent(inout), contiguous, target :: cells(:)
    procedure(number_body) :: body
    logical, intent(in), optional :: thread_safe, cells_are_values
    integer, intent(out), optional :: stat
    type(callbacks), target :: given
    type(c_cell_loop) :: loop
    type(c_ptr) :: start

    given%number => body
    loop%body = c_funloc(call_on_cell)
    loop%cells_are_values = merge(0, 1, integers)
    loop%data = c_loc(given)
    loop%cell_bytes = storage_size(cells)/8
    start = c_null_ptr
    if (size(cells, kind=int64) > 0) start = c_loc(cells)
    call run_cells(runtime, name, loop, start, size(cells, kind=int64), "", integers, &
                   thread_safe, stat, cells_are_values)
  end subroutine

  ! Each `cells(:, i)` is a cell.
  recursive subroutine for_each_column(runtime, name, cells, body, thread_safe, stat, &
                                       cells_are_values)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name
    RIVNO_NUMBER, intent(inout), contiguous, target :: cells(:, :)
    procedure(column_body) :: body
    logical, intent(in), optional :: thread_safe, cells_are_values
    integer, intent(out), optional :: stat
    type(callbacks), target :: given
    type(c_cell_loop) :: loop
    type(c_ptr) :: start

    given%length = size(cells, 1, int64)
    given%column => body
    loop%body = c_funloc(call_on_cell)
    loop%cells_are_values = merge(0, 1, integers)
    loop%data = c_loc(given)
    loop%cell_bytes = given%length*(storage_size(cells)/8)
    start = c_null_ptr
    if (size(cells, kind=int64) > 0) start = c_loc(cells)
    call run_cells(runtime, name, loop, start, size(cells, 2, int64), "", integers, &
                   thread_safe, stat, cells_are_values)
  end subroutine

  ! A field points at its array. These take pointers, so that the compiler refuses an array that is
  ! not a target, and never passes a copy.
  recursive type(rivno_field) function in_vector(values) result(field)
    RIVNO_NUMBER, pointer, intent(in) :: values(:)
    field = vector_field(c_in, values)
  end function

  recursive type(rivno_field) function in_matrix(values, cell_dim) result(field)
    RIVNO_NUMBER, pointer, intent(in) :: values(:, :)
    integer, intent(in), optional :: cell_dim
    field = matrix_field(c_in, values, cell_dim)
  end function

  recursive type(rivno_field) function out_vector(values) result(field)
    RIVNO_NUMBER, pointer, intent(in) :: values(:)
    field = vector_field(c_out, values)
  end function

  recursive type(rivno_field) function out_matrix(values, cell_dim) result(field)
    RIVNO_NUMBER, pointer, intent(in) :: values(:, :)
    integer, intent(in), optional :: cell_dim
    field = matrix_field(c_out, values, cell_dim)
  end function

  recursive type(rivno_field) function inout_vector(values) result(field)
    RIVNO_NUMBER, pointer, intent(in) :: values(:)
    field = vector_field(c_inout, values)
  end function

  recursive type(rivno_field) function inout_matrix(values, cell_dim) result(field)
    RIVNO_NUMBER, pointer, intent(in) :: values(:, :)
    integer, intent(in), optional :: cell_dim
    field = matrix_field(c_inout, values, cell_dim)
  end function

  recursive type(rivno_field) function vector_field(access, values) result(field)
    integer, intent(in) :: access
    RIVNO_NUMBER, intent(in), target :: values(:)
    type(c_ptr) :: first, next(2)
    first = c_null_ptr
    next = c_null_ptr
    if (size(values, kind=int64) > 0) first = c_loc(values(1))
    if (size(values, kind=int64) > 1) next(2) = c_loc(values(2))
    field = field_of(access, number_kind, storage_size(values)/8, &
                     [1_int64, size(values, kind=int64)], first, next)
  end function

  recursive type(rivno_field) function matrix_field(access, values, cell_dim) result(field)
    integer, intent(in) :: access
    RIVNO_NUMBER, intent(in), target :: values(:, :)
    integer, intent(in), optional :: cell_dim
    type(c_ptr) :: first, next(2)
    first = c_null_ptr
    next = c_null_ptr
    if (size(values, kind=int64) > 0) then
      first = c_loc(values(1, 1))
      if (size(values, 1, int64) > 1) next(1) = c_loc(values(2, 1))
      if (size(values, 2, int64) > 1) next(2) = c_loc(values(1, 2))
    end if
    field = field_of(access, number_kind, storage_size(values)/8, shape(values, int64), first, &
                     next, cell_dim)
  end function

  recursive subroutine get_number(cell, field, number)
    type(rivno_cell), intent(in) :: cell
    integer, intent(in) :: field
    RIVNO_NUMBER, pointer, intent(out) :: number
    type(c_ptr) :: values
    call find_values(cell, field, number_kind, values)
    call c_f_pointer(values, number)
  end subroutine

  recursive subroutine get_numbers(cell, field, numbers)
    type(rivno_cell), intent(in) :: cell
    integer, intent(in) :: field
    RIVNO_NUMBER, pointer, intent(out) :: numbers(:)
    type(c_ptr) :: values
    integer(int64) :: width
    call find_values(cell, field, number_kind, values, width)
    call c_f_pointer(values, numbers, [width])
  end subroutine

  recursive integer(c_int) function call_body(begin, end, total, data) result(status) &
      bind(C, name="")
    integer(c_int64_t), value :: begin, end
    type(c_ptr), value :: total, data
    type(callbacks), pointer :: given
    RIVNO_NUMBER, pointer :: numbers(:)
    call c_f_pointer(data, given)
    call c_f_pointer(total, numbers, [given%length])
    if (associated(given%scalar)) then
      call given%scalar(begin + 1, end, numbers(1))
    else
      call given%array(begin + 1, end, numbers)
    end if
    status = 0
  end function

  recursive integer(c_int) function call_merge(left, right, data) result(status) bind(C, name="")
    type(c_ptr), value :: left, right, data
    type(callbacks), pointer :: given
    RIVNO_NUMBER, pointer :: into(:), from(:)
    call c_f_pointer(data, given)
    call c_f_pointer(left, into, [given%length])
    call c_f_pointer(right, from, [given%length])
    call given%merge(into, from)
    status = 0
  end function

  recursive integer(c_int) function call_on_cell(cell, data) result(status) bind(C, name="")
    type(c_ptr), value :: cell, data
    type(callbacks), pointer :: given
    RIVNO_NUMBER, pointer :: numbers(:)
    call c_f_pointer(data, given)
    call c_f_pointer(cell, numbers, [given%length])
    if (associated(given%number)) then
      call given%number(numbers(1))
    else
      call given%column(numbers)
    end if
    status = 0
  end function
#undef RIVNO_NUMBER
#undef RIVNO_C_TYPE
