libanalysis_la_SOURCES += src/analysis/partitions/launch.c src/analysis/partitions/partitions.c

# Only an MPI's own compiler knows how to link against it, so libtool has no part in these.
paralleldir = $(pkglibdir)
parallel_DATA =
CLEANFILES += $(parallel_DATA)
if HAVE_OPENMPI
parallel_DATA += parallel-openmpi.so
parallel-openmpi.so: mpicc = $(OPENMPI_CC)
endif
if HAVE_MPICH
parallel_DATA += parallel-mpich.so
parallel-mpich.so: mpicc = $(MPICH_CC)
endif

if HAVE_MPI
INSTALLED_TESTS += tests/model/views.sh
endif

parallel-%.so: src/analysis/partitions/mpi.c src/analysis/partitions/transport.h
	$(AM_V_CC)$(mpicc) -O2 -Wall -Wextra $(WERROR) -I$(srcdir)/src -fPIC -shared -o $@ $<
