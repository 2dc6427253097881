! The part of a loop over fields that is the same for every type of number.
module rivno_detail_fields
  use, intrinsic :: iso_fortran_env, only: int64
  use rivno_detail_c
  use rivno_detail_core, only: rivno_runtime, run_fields
  implicit none
  private
  public :: rivno_field, rivno_cell, rivno_for_each, field_of, find_values

  type :: rivno_field
    private
    type(c_field) :: array
    ! The C type of its numbers, and how many of those make one value.
    integer :: number(2) = 0
    integer(int64) :: cells = 0
    character(80) :: objection = ""
  end type

  ! One cell, as a body gets it.
  type :: rivno_cell
    private
    type(rivno_field), pointer :: fields(:) => null()
    type(c_ptr), pointer :: values(:) => null()
  end type

  abstract interface
    subroutine cell_body(cell)
      import
      type(rivno_cell), intent(in) :: cell
    end subroutine
  end interface

  interface rivno_for_each
    module procedure for_each_of_fields
  end interface

  type :: field_callback
    type(rivno_field), pointer :: fields(:) => null()
    procedure(cell_body), pointer, nopass :: body => null()
  end type

contains

  ! A matrix of `extents`, whose first element is at `first`. `next(d)` is the element after that one
  ! along dimension `d`, where there is one.
  recursive function field_of(access, number, bytes, extents, first, next, cell_dim) result(field)
    integer, intent(in) :: access, number(2), bytes
    integer(int64), intent(in) :: extents(2)
    type(c_ptr), intent(in) :: first, next(2)
    integer, intent(in), optional :: cell_dim
    type(rivno_field) :: field
    integer(int64) :: steps(2), cells, width, cell_step, value_step
    integer :: along, d

    along = 2
    if (present(cell_dim)) along = cell_dim
    if (along /= 1 .and. along /= 2) then
      field%objection = "a field's cell_dim must be 1 or 2"
      return
    end if
    cells = extents(along)
    width = extents(3 - along)
    field%number = number
    field%cells = cells
    field%array = c_field(access, first, bytes, cells*width, width, 0)
    if (width == 0) field%objection = "a field has no values for a cell"
    if (cells*width == 0) return

    steps = 0
    do d = 1, 2
      if (extents(d) > 1) steps(d) = transfer(next(d), 0_c_intptr_t) - transfer(first, 0_c_intptr_t)
    end do
    cell_step = steps(along)
    value_step = steps(3 - along)
    if ((width == 1 .or. value_step == bytes) .and. (cells == 1 .or. cell_step == width*bytes)) return
    if ((cells == 1 .or. cell_step == bytes) .and. value_step >= cells*bytes .and. &
        mod(value_step, int(bytes, int64)) == 0) then
      field%array%stride = value_step/bytes
      field%array%length = (width - 1)*field%array%stride + cells
    else
      field%objection = "a field is not contiguous"
    end if
  end function

  recursive subroutine for_each_of_fields(runtime, name, fields, body, thread_safe, stat, &
                                          cells_are_values)
    type(rivno_runtime), intent(in) :: runtime
    character(*), intent(in) :: name
    type(rivno_field), intent(in), target :: fields(:)
    procedure(cell_body) :: body
    logical, intent(in), optional :: thread_safe, cells_are_values
    integer, intent(out), optional :: stat
    character(80) :: objection
    type(field_callback), target :: callback
    type(c_field) :: arrays(size(fields))
    type(c_field_loop) :: loop
    logical :: integers
    integer :: i

    objection = ""
    integers = .false.
    do i = 1, size(fields)
      arrays(i) = fields(i)%array
      if (objection == "") objection = fields(i)%objection
      if (arrays(i)%access /= c_out .and. fields(i)%number(1) <= c_type_int64) integers = .true.
      ! A stride would let the library take a surplus of cells for padding.
      if (objection == "" .and. fields(i)%cells /= fields(1)%cells) then
        write (objection, "(3(a, i0))") "field 1 has ", fields(1)%cells, " cells, and field ", i, &
          " has ", fields(i)%cells
      end if
    end do
    callback%fields => fields
    callback%body => body
    loop%body = c_funloc(call_on_fields)
    loop%data = c_loc(callback)
    call run_fields(runtime, name, loop, arrays, objection, integers, thread_safe, stat, &
                    cells_are_values)
  end subroutine

  recursive integer(c_int) function call_on_fields(values, data) result(status) bind(C, name="")
    type(c_ptr), value :: values, data
    type(field_callback), pointer :: callback
    type(rivno_cell) :: cell
    call c_f_pointer(data, callback)
    cell%fields => callback%fields
    call c_f_pointer(values, cell%values, [size(callback%fields)])
    call callback%body(cell)
    status = 0
  end function

  ! The body cannot go on without its pointer, so a mistake stops the program.
  recursive subroutine find_values(cell, field, number, values, width)
    type(rivno_cell), intent(in) :: cell
    integer, intent(in) :: field, number(2)
    type(c_ptr), intent(out) :: values
    integer(int64), intent(out), optional :: width
    if (field < 1 .or. field > size(cell%fields)) then
      error stop "rivno_get: the loop has no field of that number"
    else if (any(cell%fields(field)%number /= number)) then
      error stop "rivno_get: the pointer is not of the field's type and kind"
    else if (present(width)) then
      width = cell%fields(field)%array%width
    else if (cell%fields(field)%array%width /= 1) then
      error stop "rivno_get: the field has several values for a cell, so it needs an array pointer"
    end if
    values = cell%values(field)
  end subroutine
end module
