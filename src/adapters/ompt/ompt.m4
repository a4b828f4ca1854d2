AC_ARG_VAR([OMPT_INCLUDE], [the folder of omp-tools.h])
TARE_OPTION([ompt], [OpenMP tracing on libomp], [libomp-dev], [
  dnl The header lies among clang's own, which must not hide those of the compiler in use.
  for folder in $OMPT_INCLUDE $(clang -print-file-name=include 2>/dev/null) \
                /usr/lib*/llvm*/lib/clang/*/include /usr/lib*/clang/*/include /usr/include; do
    AS_IF([test -r "$folder/omp-tools.h"], [found=yes OMPT_CFLAGS="-idirafter $folder"; break])
  done])
AC_SUBST([OMPT_CFLAGS])
