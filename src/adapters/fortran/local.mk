if HAVE_FORTRAN
AM_FCFLAGS = -Wall -Wextra $(WERROR)
lib_LTLIBRARIES += libtare-fortran.la
libtare_fortran_la_SOURCES = src/adapters/fortran/tare.f90
libtare_fortran_la_LIBADD = libtare.la
libtare_fortran_la_LDFLAGS = $(link_adapter)
pkgconfig_DATA += utils/tare-fortran.pc
nodist_include_HEADERS = tare.mod
# gfortran does not look in /usr/include for modules, and pkg-config and CMake never name it.
nodist_pkginclude_HEADERS = tare.mod
tare.mod: src/adapters/fortran/tare.lo
CLEANFILES += tare.mod
endif
# A module file serves one compiler; users of another compile the source with their program.
include_HEADERS += src/adapters/fortran/tare.f90
