AC_INIT([tare], [1.0.0])
AC_CONFIG_SRCDIR([src/include/tare.h])
AC_CONFIG_AUX_DIR([.autotools])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Werror -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC
AM_PROG_AR
LT_INIT([disable-static])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

m4_include([components/papi.m4])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2])
PKG_CHECK_MODULES([CHECK], [check >= 0.13])

dnl TARE_OPTION(name, what it gives, Debian's package, test that sets found=yes)
dnl Gives --without-name, the conditional and the macro HAVE_NAME, and a line of the summary.
AC_DEFUN([TARE_OPTION], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $2])])
    found=no
    AS_IF([test "$with_$1" != no], [$4])
    AS_IF([test $found = yes],
          [AC_DEFINE([HAVE_]m4_toupper([$1])) state=built],
          [test "$with_$1" = yes], [AC_MSG_ERROR([--with-$1 needs $3])],
          [state="left out; needs $3"])
    AM_CONDITIONAL([HAVE_]m4_toupper([$1]), [test $found = yes])
    summary=$(printf '%s\n  %-32s %s' "$summary" "$2" "$state")
])
AC_DEFUN([TARE_PACKAGE], [PKG_CHECK_MODULES([$1], [$2], [found=yes], [:])])

TARE_OPTION([mnl], [batch reads], [libmnl-dev], [TARE_PACKAGE([MNL], [libmnl])])
TARE_OPTION([pfm], [processor events in regions], [libpfm4-dev],
    [AC_CHECK_HEADER([perfmon/pfmlib.h], [AC_CHECK_LIB([pfm], [pfm_initialize], [found=yes])])])
TARE_OPTION([yajl], [JSON output], [libyajl-dev], [TARE_PACKAGE([YAJL], [yajl])])
TARE_OPTION([zlib], [the HTML page], [zlib1g-dev],
    [AC_CHECK_HEADER([zlib.h], [AC_CHECK_LIB([z], [compress], [found=yes])])])
TARE_OPTION([demangle], [C++ names], [g++],
    [AC_CHECK_LIB([supc++], [__gcclibcxx_demangle_callback], [found=yes])])
TARE_OPTION([dw], [source lines], [libdw-dev], [TARE_PACKAGE([DW], [libdw libelf])])
TARE_OPTION([otf2], [OTF2 export], [libopen-trace-format2-dev], [TARE_PACKAGE([OTF2], [otf2 >= 3])])
TARE_OPTION([zstd], [packed traces], [libzstd-dev], [TARE_PACKAGE([ZSTD], [libzstd])])
TARE_OPTION([fortran], [the Fortran module], [gfortran], [test -z "$FC" || found=yes])
TARE_OPTION([python], [the Python module], [python3-dev], [TARE_PACKAGE([PYTHON], [python3 >= 3.6])])
m4_include([src/adapters/sde/sde.m4])
m4_include([src/adapters/ompt/ompt.m4])
m4_include([src/adapters/mpi/mpi.m4])

AC_CONFIG_FILES([Makefile utils/tare.pc utils/tare-fortran.pc])
AC_OUTPUT
printf '\ntare %s installs under %s\n%s\n\n' "$PACKAGE_VERSION" "$prefix" "$summary"
