libtiming_la_SOURCES = src/timing/cost.c src/timing/events.c src/timing/source.c \
	src/timing/overlap.c src/timing/general.c src/timing/lock.c src/timing/losses.c \
	src/timing/points.c src/timing/probes.c src/timing/process.c src/timing/profile.c \
	src/timing/registry.c src/timing/thread.c src/timing/tracing.c src/timing/code.c \
	src/timing/modules.c src/timing/sites.c src/timing/budget.c src/timing/polls.c \
	src/timing/slices.c src/timing/tallies.c src/timing/teams.c src/timing/omissions.c \
	src/timing/counting.c src/timing/coverage.c src/timing/readings.c src/timing/timed_calls.c
libtare_la_SOURCES += src/timing/released.c

check_PROGRAMS += tests/unit/timing/run
tests_unit_timing_run_SOURCES = tests/unit/timing/misuse.c tests/unit/timing/model.c \
	tests/unit/timing/overlap.c tests/unit/timing/sites.c \
	tests/support/faults.c
tests_unit_timing_run_LDADD = libtest.la libcore.la
tests_unit_timing_run_LDFLAGS = $(link_faults)

INSTALLED_TESTS += tests/regions/profile.sh tests/regions/adapters.sh tests/host/limits.sh \
	tests/host/names.sh tests/host/programs.sh
BENCHMARKS += tests/bench/regions.sh tests/bench/region_counters.sh
