if HAVE_MPI
lib_LTLIBRARIES += libtare-mpi.la
libtare_mpi_la_SOURCES = src/adapters/mpi/call.c src/adapters/mpi/clocks.c \
	src/adapters/mpi/communicators.c src/adapters/mpi/records.c src/adapters/mpi/requests.c
nodist_libtare_mpi_la_SOURCES = src/adapters/mpi/wrappers.c
libtare_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
libtare_mpi_la_CFLAGS = $(AM_CFLAGS) $(compile_adapter)
libtare_mpi_la_LIBADD = libtare.la $(MPI_LIBS)
libtare_mpi_la_LDFLAGS = $(link_adapter)
CLEANFILES += src/adapters/mpi/wrappers.c

src/adapters/mpi/wrappers.c: src/adapters/mpi/generate.awk src/adapters/mpi/calls.table
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $^ >$@.part && mv $@.part $@

INSTALLED_TESTS += tests/mpi/calls.sh tests/mpi/hosts.sh tests/mpi/launchers.sh \
	tests/mpi/unmodified.sh
BENCHMARKS += tests/bench/mpi.sh
endif
