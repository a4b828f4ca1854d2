if HAVE_OMPT
lib_LTLIBRARIES += libtare-ompt.la
libtare_ompt_la_SOURCES = src/adapters/ompt/places.c src/adapters/ompt/tasks.c \
	src/adapters/ompt/fast_path.c src/adapters/ompt/work_switch.c src/adapters/ompt/work.c \
	src/adapters/ompt/teams.c src/adapters/ompt/timed.c src/adapters/ompt/tool.c \
	src/adapters/dynamic.c
libtare_ompt_la_CPPFLAGS = $(AM_CPPFLAGS) $(OMPT_CFLAGS)
libtare_ompt_la_CFLAGS = $(compile_adapter)
libtare_ompt_la_LIBADD = libopenmp.la libadapter.la libtare.la
libtare_ompt_la_LDFLAGS = $(link_adapter)

INSTALLED_TESTS += tests/openmp/cases.sh tests/openmp/constructs.sh tests/openmp/runtimes.sh \
	tests/openmp/suite.sh tests/openmp/budget.sh tests/openmp/waits.sh
BENCHMARKS += tests/bench/budget.sh tests/bench/openmp.sh
endif
