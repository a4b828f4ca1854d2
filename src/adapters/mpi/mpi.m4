AC_ARG_VAR([MPICC], [the mpicc of each MPI whose programs are to be traced, with spaces between])

dnl TARE_MPI_FAMILY(name, condition that its mpi.h meets)
dnl Sets NAME_CC to the first compiler that has such a header, and NAME_CFLAGS. It asks the
dnl preprocessor where that is, since Cray's cc has no -show.
AC_DEFUN([TARE_MPI_FAMILY], [
  printf '%s\n' '#include <mpi.h>' '#if !($2) || MPI_VERSION < 3 || defined MPI_ABI_VERSION' \
      '#error' '#endif' >conftest.c
  for mpicc in ${MPICC:-mpicc mpicc.openmpi mpicc.mpich}; do
    AS_IF([test "$with_mpi" != no && test $found = no && $mpicc -E conftest.c >conftest.i 2>/dev/null], [
      folder=$(sed -n 's|^# *[[0-9]]* "\(.*\)/mpi\.h".*|\1|p' conftest.i | sed 1q)
      $1_CC=$mpicc $1_CFLAGS="-isystem $folder" found=yes])
  done
  rm -f conftest.c conftest.i
  AC_SUBST([$1_CC])
  AC_SUBST([$1_CFLAGS])])

TARE_OPTION([openmpi], [tracing of Open MPI], [libopenmpi-dev, or its mpicc in MPICC],
            [TARE_MPI_FAMILY([OPENMPI], [OMPI_MAJOR_VERSION >= 3])])
TARE_OPTION([mpich], [tracing of the MPICH family], [libmpich-dev, or its mpicc in MPICC],
            [TARE_MPI_FAMILY([MPICH], [defined MPICH_NUMVERSION || defined I_MPI_VERSION])])
TARE_OPTION([mpi], [MPI tracing], [libopenmpi-dev or libmpich-dev],
            [test -z "$OPENMPI_CFLAGS$MPICH_CFLAGS" || found=yes])
dnl For clang-tidy.
AC_SUBST([MPI_CFLAGS], ["${OPENMPI_CFLAGS:-$MPICH_CFLAGS}"])
