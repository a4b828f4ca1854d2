AC_ARG_VAR([MPICC], [the mpicc of the MPI whose programs are to be traced])
TARE_OPTION([mpi], [MPI tracing], [libopenmpi-dev, or any mpicc], [
  dnl Open MPI and MPICH both print their whole command line for -show.
  for word in $(${MPICC:-mpicc} -show 2>/dev/null); do
    AS_CASE([$word],
            [-I*], [MPI_CFLAGS="$MPI_CFLAGS -isystem ${word@%:@-I}"],
            [-L*], [MPI_LIBS="$MPI_LIBS $word -R${word@%:@-L}"],
            [-lmpi*], [MPI_LIBS="$MPI_LIBS $word" found=yes])
  done])
AC_SUBST([MPI_CFLAGS])
AC_SUBST([MPI_LIBS])
