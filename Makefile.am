# Each folder's local.mk names its sources, commands, tests, benchmarks and manual pages.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src/include -I$(srcdir)/src -I$(srcdir)/components \
	-I$(srcdir)/tests -DTARE_LIBDIR='"$(libdir)"' -DPAPI_PRESETS='"$(PAPI_PRESETS)"' \
	$(HWLOC_CFLAGS) $(MNL_CFLAGS) $(YAJL_CFLAGS) $(DW_CFLAGS) $(ZSTD_CFLAGS) $(OTF2_CFLAGS) $(PAPI_CFLAGS)
# A probe reads back what was just stored word by word, on which a vector load would stall.
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow $(WERROR) -fno-semantic-interposition \
	-fno-tree-vectorize
AM_CXXFLAGS = -pthread -Wall -Wextra $(WERROR)

# Every file but those that a build in the source folder leaves.
EXTRA_DIST = .clang-format .clang-tidy \
	$(filter-out $(CLEANFILES) $(check_PROGRAMS) %.pc %.pyc %.o %.lo %.log %.trs, \
		$(shell cd '$(srcdir)' && find components src tests utils ! -type d ! -path '*/.*'))
BUILT_SOURCES =
CLEANFILES =
# utils/local.mk makes each of these from its template.
filled_in =
dist_man_MANS = man/tare.1 man/tare-calibrate.1 man/tare-compensate.1 man/tare-ctl.1 \
	man/tare-export.1 man/tare-list.1 man/tare-record.1 man/tare-report.1 man/tare-stat.1 \
	man/tare-top.1 man/tare.3 man/tare-trace.5 man/tare-events.7 man/tare-internals.7 \
	man/tare-mpi.7 man/tare-openmp.7 man/tare-performance.7 man/tare-region-counters.7
dist_man_MANS += man/tare-causes.7 man/tare-efficiency.7 man/tare-hot-code.7
dist_man_MANS += man/tare-site.7
include_HEADERS = src/include/tare.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = utils/tare.pc

# Each library and the command link their own copy of what they need of these. librecord has the
# writer, the run and the symbols. libtiming holds a process's state, so only libtare links it.
noinst_LTLIBRARIES = libbase.la librecord.la libtiming.la libanalysis.la
librecord_la_SOURCES =
librecord_la_LIBADD =
libanalysis_la_SOURCES =
libanalysis_la_LIBADD =

# Thread-exit and fork handlers outlive dlclose, so nothing that runs in a program is unloaded.
link_injected = -Wl,-z,nodelete -Wl,-z,now
link_adapter = -version-info 1:0:0 $(link_injected) \
	-Wl,--version-script=$(srcdir)/src/adapters/adapters.map
compile_adapter = $(AM_CFLAGS) -fno-plt -include weak-imports.h
link_plugin = -module -avoid-version $(link_injected)
pkglib_LTLIBRARIES =
lib_LTLIBRARIES = libtare.la
libtare_la_SOURCES =
libtare_la_LIBADD = libtiming.la librecord.la libbase.la
libtare_la_LDFLAGS = -version-info 1:0:0 $(link_injected) \
	-Wl,--version-script=$(srcdir)/src/libtare.map
EXTRA_libtare_la_DEPENDENCIES = src/libtare.map

bin_PROGRAMS = tare
tare_SOURCES =
tare_LDADD = libanalysis.la libevents.la librecord.la libbase.la libtare-counters.la libtare.la \
	$(PAPI_LIBS)
# Or else libtare would call the command's copies in place of its own.
tare_LDFLAGS = -Wl,--exclude-libs,ALL

# `make check` runs the Check programs in the build tree, where sanitizers can be on.
check_LTLIBRARIES = libcore.la libtest.la
# Both libraries with nothing hidden.
libcore_la_SOURCES =
libcore_la_LIBADD = libcounters.la libtiming.la librecord.la libbase.la
libtest_la_SOURCES = tests/support/events.c tests/support/test.c
libtest_la_LIBADD = $(CHECK_LIBS)
check_PROGRAMS =
link_faults = -Wl,--wrap=malloc,--wrap=calloc,--wrap=reallocarray,--wrap=strdup,--wrap=mmap \
	-Wl,--wrap=open,--wrap=scandir,--wrap=read,--wrap=pread,--wrap=pwrite
TESTS = $(check_PROGRAMS)
TEST_EXTENSIONS = .sh
AM_TESTS_ENVIRONMENT = $(TEST_ENVIRONMENT); \
	export PREFIX SOURCE BUILD CC CXX FC PAPI_SOURCE PAPI_OPTIONS;
TEST_ENVIRONMENT = PREFIX='$(prefix)' SOURCE='$(abs_top_srcdir)' BUILD='$(abs_top_builddir)' \
	CC='$(CC)' CXX='$(CXX)' FC='$(FC)' PAPI_SOURCE='$(PAPI_SOURCE)' PAPI_OPTIONS="$(PAPI_OPTIONS)"

# `make installcheck` runs scripts that use the installed product as a user does.
INSTALLED_TESTS =
installcheck-local:
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(INSTALLED_TESTS)' TEST_SUITE_LOG=installcheck.log

# What the scripts leave, and what they fetch or build for their next run.
distclean-local:
	rm -rf *check.log aarch64 aarch64.log guest libgomp-tests mpich-tests release-1.0* \
		stock-papi trace-engine
	find tests -name '*.log' -delete -o -name '*.trs' -delete

# `make bench` runs every benchmark even after one has missed its target, and then fails.
BENCHMARKS =
.PHONY: bench
bench: install
	@status=0; for script in $(BENCHMARKS); do \
		$(TEST_ENVIRONMENT) $(srcdir)/$$script || status=1; \
	done; exit $$status

include components/local.mk
include src/base/local.mk
include components/counters/local.mk
include components/events/local.mk
include src/symbols/local.mk
include src/timing/local.mk
include src/format/local.mk
include src/record/local.mk
include src/analysis/local.mk
include src/analysis/partitions/local.mk
include src/analysis/efficiency/local.mk
include src/analysis/report/local.mk
include src/analysis/html/local.mk
include src/analysis/export/local.mk
include src/analysis/diff/local.mk
include src/analysis/compensate/local.mk
include src/adapters/local.mk
include src/adapters/sde/local.mk
include src/adapters/functions/local.mk
include src/adapters/fortran/local.mk
include src/adapters/python/local.mk
include src/adapters/kokkos/local.mk
include src/adapters/papi/local.mk
include src/adapters/perfflow/local.mk
include src/adapters/timers/local.mk
include src/adapters/openmp/local.mk
include src/adapters/gomp/local.mk
include src/adapters/ompt/local.mk
include src/adapters/mpi/local.mk
include src/adapters/pthread/local.mk
include utils/local.mk
include tests/stress/local.mk
include tests/install/local.mk

# For clang-tidy, which is run from the top of the source tree.
.PHONY: lint-flags
lint-flags:
	@echo -std=gnu11 -fopenmp $(filter -DHAVE_%,$(DEFS)) $(AM_CPPFLAGS) $(MPI_CFLAGS) $(OMPT_CFLAGS) -I$(abs_top_builddir) \
		$(PYTHON_CFLAGS) \
		-I$(abs_top_srcdir)/tests/bench -isystem $(abs_top_builddir)/papi/tree/src \
		-DPACKAGE_STRING='"tare"' -DPAPI_NUM_COMP=8 -DOSLOCK='"linux-lock.h"' -DOSCONTEXT='"linux-context.h"' \
		| sed 's|-I$(srcdir)/|-I|g'
