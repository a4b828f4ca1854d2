if HAVE_MPI
# libtare-mpi is in every process of a recorded command, so it links nothing but libc.
lib_LTLIBRARIES += libtare-mpi.la
libtare_mpi_la_SOURCES = src/adapters/dynamic.c src/adapters/weak.c \
	src/adapters/mpi/dispatch/dropped.c src/adapters/mpi/dispatch/exports.c \
	src/adapters/mpi/dispatch/family.c src/adapters/mpi/dispatch/objects.c \
	src/adapters/mpi/dispatch/route.c src/adapters/mpi/dispatch/imports.c
libtare_mpi_la_CFLAGS = $(AM_CFLAGS) -fno-plt
libtare_mpi_la_LIBADD = librefusal.la
libtare_mpi_la_LDFLAGS = $(link_adapter)

BUILT_SOURCES += src/adapters/mpi/calls.h
CLEANFILES += src/adapters/mpi/calls.h
src/adapters/mpi/calls.h: src/adapters/mpi/generate.awk src/adapters/mpi/calls.table
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $^ >$@.part && mv $@.part $@

INSTALLED_TESTS += tests/mpi/calls.sh tests/mpi/hosts.sh tests/mpi/launchers.sh \
	tests/mpi/libraries.sh tests/mpi/polls.sh tests/mpi/requests.sh tests/mpi/stack.sh \
	tests/mpi/suite.sh tests/mpi/undisturbed.sh tests/mpi/unmodified.sh tests/mpi/waits.sh \
	tests/mpi/flows.sh tests/mpi/otf2.sh tests/mpi/sites.sh
BENCHMARKS += tests/bench/mpi.sh
endif

# The same sources make a module for each family, with its headers and without its library.
mpi_module_sources = src/adapters/mpi/module/call.c src/adapters/mpi/module/callers.c \
	src/adapters/mpi/module/communicators.c \
	src/adapters/mpi/module/job.c src/adapters/mpi/module/library.c \
	src/adapters/mpi/module/records.c src/adapters/mpi/module/requests.c \
	src/adapters/mpi/module/table.c src/adapters/mpi/module/wrappers.c
compile_mpi_module = $(compile_adapter) -fexceptions
link_mpi_module = -module -avoid-version -export-symbols-regex '^tare_(build|mpi_module)$$' \
	$(link_injected)

if HAVE_OPENMPI
lib_LTLIBRARIES += libtare-mpi-openmpi.la
libtare_mpi_openmpi_la_SOURCES = $(mpi_module_sources)
libtare_mpi_openmpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(OPENMPI_CFLAGS)
libtare_mpi_openmpi_la_CFLAGS = $(compile_mpi_module)
libtare_mpi_openmpi_la_LIBADD = libadapter.la libtare.la
libtare_mpi_openmpi_la_LDFLAGS = $(link_mpi_module)
endif

if HAVE_MPICH
lib_LTLIBRARIES += libtare-mpi-mpich.la
libtare_mpi_mpich_la_SOURCES = $(mpi_module_sources)
libtare_mpi_mpich_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPICH_CFLAGS)
libtare_mpi_mpich_la_CFLAGS = $(compile_mpi_module)
libtare_mpi_mpich_la_LIBADD = libadapter.la libtare.la
libtare_mpi_mpich_la_LDFLAGS = $(link_mpi_module)
endif
