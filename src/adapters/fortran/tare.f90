! tare.h for Fortran. A name is looked up at each call; in a hot loop, keep tare_region's handle.
module tare
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int32_t, c_int64_t, c_null_char
  implicit none
  private
  public :: tare_region, tare_begin, tare_end, tare_span_begin, tare_span_end, tare_span_id
  public :: tare_mark, tare_value, tare_pause, tare_resume

  ! Each is spelled out, since gfortran 12 loses `value` through an abstract interface.
  interface
    subroutine c_begin(region) bind(c, name='tare_begin')
      import
      integer(c_int32_t), value :: region
    end subroutine

    subroutine c_end(region) bind(c, name='tare_end')
      import
      integer(c_int32_t), value :: region
    end subroutine

    subroutine c_mark(region) bind(c, name='tare_mark')
      import
      integer(c_int32_t), value :: region
    end subroutine

    subroutine c_span_begin(name, id) bind(c, name='tare_span_begin')
      import
      integer(c_int32_t), value :: name
      integer(c_int64_t), value :: id
    end subroutine

    subroutine c_span_end(name, id) bind(c, name='tare_span_end')
      import
      integer(c_int32_t), value :: name
      integer(c_int64_t), value :: id
    end subroutine

    integer(c_int32_t) function c_region(name) bind(c, name='tare_region')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    subroutine c_value(name, number) bind(c, name='tare_value')
      import
      integer(c_int32_t), value :: name
      real(c_double), value :: number
    end subroutine

    integer(c_int64_t) function tare_span_id() bind(c)
      import
    end function

    subroutine tare_pause() bind(c)
    end subroutine

    subroutine tare_resume() bind(c)
    end subroutine
  end interface

  interface tare_begin
    module procedure begin_handle, begin_name
  end interface

  interface tare_end
    module procedure end_handle, end_name
  end interface

! Each procedure is recursive, so that its variables are on the stack and threads may share it.
contains

  recursive integer(c_int32_t) function tare_region(name)
    character(*), intent(in) :: name
    character(len_trim(name) + 1) :: terminated

    ! Concatenation would allocate.
    terminated = name
    terminated(len(terminated):) = c_null_char
    tare_region = c_region(terminated)
  end function

  recursive subroutine begin_handle(region)
    integer(c_int32_t), value :: region
    call c_begin(region)
  end subroutine

  recursive subroutine end_handle(region)
    integer(c_int32_t), value :: region
    call c_end(region)
  end subroutine

  recursive subroutine begin_name(name)
    character(*), intent(in) :: name
    call c_begin(tare_region(name))
  end subroutine

  recursive subroutine end_name(name)
    character(*), intent(in) :: name
    call c_end(tare_region(name))
  end subroutine

  recursive subroutine tare_span_begin(name, id)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: id
    call c_span_begin(tare_region(name), id)
  end subroutine

  recursive subroutine tare_span_end(name, id)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: id
    call c_span_end(tare_region(name), id)
  end subroutine

  recursive subroutine tare_mark(name)
    character(*), intent(in) :: name
    call c_mark(tare_region(name))
  end subroutine

  recursive subroutine tare_value(name, number)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: number
    call c_value(tare_region(name), number)
  end subroutine
end module
