TARE_OPTION([sde], [events for a stock PAPI], [libpapi-dev with libsde], [
  AS_IF([test "$with_papi_source" != no], [found=yes], [
    saved_cppflags=$CPPFLAGS CPPFLAGS="$CPPFLAGS $PAPI_CFLAGS"
    AC_CHECK_HEADER([sde_lib.h], [found=yes])
    CPPFLAGS=$saved_cppflags])])
