! The library as Fortran sees it: these must match <rivno/rivno.h> and src/c/fortran.cpp.
module rivno_detail_c
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: RIVNO_SUCCESS = 0, RIVNO_ERROR = 1, RIVNO_STOPPED = 2
  integer, parameter :: c_type_int32 = 1, c_type_int64 = 2, c_type_float = 3, c_type_double = 4
  integer, parameter :: RIVNO_SUM = 11, RIVNO_MIN = 12, RIVNO_MAX = 13
  integer, parameter :: c_in = 21, c_out = 22, c_inout = 23

  type, bind(C) :: c_reduction
    type(c_ptr) :: name = c_null_ptr
    integer(c_int64_t) :: begin = 0, end = 0
    type(c_funptr) :: body = c_null_funptr
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: type = 0, op = 0
    type(c_funptr) :: merge = c_null_funptr
    integer(c_int) :: thread_safe = 0, tally = 0
    integer(c_int64_t) :: min_size = 0
    type(c_ptr) :: fingerprint = c_null_ptr
  end type

  type, bind(C) :: c_cell_loop
    type(c_ptr) :: name = c_null_ptr
    integer(c_size_t) :: cell_bytes = 0
    type(c_funptr) :: body = c_null_funptr
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: thread_safe = 0, cells_are_values = 0
  end type

  type, bind(C) :: c_field
    integer(c_int) :: access = 0
    type(c_ptr) :: values = c_null_ptr
    integer(c_size_t) :: value_bytes = 0
    integer(c_int64_t) :: length = 0, width = 0, stride = 0
  end type

  type, bind(C) :: c_field_loop
    type(c_ptr) :: name = c_null_ptr
    type(c_funptr) :: body = c_null_funptr
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: thread_safe = 0, cells_are_values = 0
  end type

  interface
    integer(c_int) function c_create(handle, words, count, only_flags, runtime, rank) &
        bind(C, name="rivno_fortran_create")
      import
      integer(c_int), value :: handle, count
      character(kind=c_char), intent(inout) :: words(*)
      logical(c_bool), value :: only_flags
      type(c_ptr), intent(out) :: runtime
      integer(c_int), intent(inout) :: rank
    end function

    integer(c_int) function c_destroy(runtime) bind(C, name="rivno_destroy")
      import
      type(c_ptr), value :: runtime
    end function

    integer(c_int) function c_reduce(runtime, loop, total, count, objection) &
        bind(C, name="rivno_fortran_reduce")
      import
      type(c_ptr), value :: runtime, total
      type(c_reduction), intent(in) :: loop
      integer(c_int64_t), value :: count
      character(kind=c_char), intent(in) :: objection(*)
    end function

    integer(c_int) function c_for_each(runtime, loop, cells, count, objection, integers) &
        bind(C, name="rivno_fortran_for_each")
      import
      type(c_ptr), value :: runtime, cells
      type(c_cell_loop), intent(in) :: loop
      logical(c_bool), value :: integers
      integer(c_int64_t), value :: count
      character(kind=c_char), intent(in) :: objection(*)
    end function

    integer(c_int) function c_for_each_fields(runtime, loop, fields, count, objection, integers) &
        bind(C, name="rivno_fortran_for_each_fields")
      import
      type(c_ptr), value :: runtime
      type(c_field_loop), intent(in) :: loop
      type(c_field), intent(in) :: fields(*)
      integer(c_int), value :: count
      character(kind=c_char), intent(in) :: objection(*)
      logical(c_bool), value :: integers
    end function

    integer(c_size_t) function c_element_bytes(cells) bind(C, name="rivno_fortran_element_bytes")
      import
      type(*), intent(in) :: cells(:)
    end function

    integer(c_int) function c_element_type(cells) bind(C, name="rivno_gfortran_element_type")
      import
      type(*), intent(in) :: cells(:)
    end function

    integer(c_int) function c_fail(text) bind(C, name="rivno_fail")
      import
      character(kind=c_char), intent(in) :: text(*)
    end function

    type(c_ptr) function c_message() bind(C, name="rivno_message")
      import
    end function

    subroutine c_abort(rank) bind(C, name="rivno_fortran_abort")
      import
      integer(c_int), value :: rank
    end subroutine

    integer(c_size_t) function c_length(text) bind(C, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface
end module
