! Rivno from Fortran: a loop with a reduction, or over each rank's own cells, becomes a balanced
! one. A .mod file suits one compiler only, so compile this file with your own. Programs use the
! last module, `rivno`, and no other. Define RIVNO_NO_MPI_F08 if your MPI has no mpi_f08.
#include "detail/fortran_c.inc"
#include "detail/fortran_core.inc"
#include "detail/fortran_fields.inc"

! One module for each type of number, since Fortran has no templates.
#define RIVNO_PARTS 1
module rivno_detail_int32
#define RIVNO_NUMBER integer(int32)
#define RIVNO_C_TYPE c_type_int32
#include "detail/fortran_typed.inc"
end module

module rivno_detail_int64
#define RIVNO_NUMBER integer(int64)
#define RIVNO_C_TYPE c_type_int64
#include "detail/fortran_typed.inc"
end module

module rivno_detail_real32
#define RIVNO_NUMBER real(real32)
#define RIVNO_C_TYPE c_type_float
#include "detail/fortran_typed.inc"
end module

module rivno_detail_real64
#define RIVNO_NUMBER real(real64)
#define RIVNO_C_TYPE c_type_double
#include "detail/fortran_typed.inc"
end module

#undef RIVNO_PARTS
#define RIVNO_PARTS 2
module rivno_detail_complex32
#define RIVNO_NUMBER complex(real32)
#define RIVNO_C_TYPE c_type_float
#include "detail/fortran_typed.inc"
end module

module rivno_detail_complex64
#define RIVNO_NUMBER complex(real64)
#define RIVNO_C_TYPE c_type_double
#include "detail/fortran_typed.inc"
end module

module rivno
  use rivno_detail_core, only: rivno_runtime, rivno_create, rivno_destroy, rivno_fail, &
                               rivno_for_each_derived, rivno_message, RIVNO_SUCCESS, &
                               RIVNO_ERROR, RIVNO_STOPPED, RIVNO_SUM, RIVNO_MIN, RIVNO_MAX
  use rivno_detail_fields, only: rivno_field, rivno_cell, rivno_for_each
  use rivno_detail_int32
  use rivno_detail_int64
  use rivno_detail_real32
  use rivno_detail_real64
  use rivno_detail_complex32
  use rivno_detail_complex64
  implicit none
end module
