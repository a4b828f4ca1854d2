# The command has its own copy of these.
noinst_LTLIBRARIES += libevents.la
libevents_la_SOURCES = components/events/lookup.c components/events/perf.c \
	components/events/software.c

libcounters_la_SOURCES += components/events/perf_group.c components/events/region_events.c \
	components/events/thread_counters.c
libcounters_la_LIBADD += libevents.la

if HAVE_PFM
pkglib_LTLIBRARIES += processor.la
processor_la_SOURCES = components/events/presets.c components/events/processor_plugin.c
processor_la_CFLAGS = $(AM_CFLAGS)
processor_la_LIBADD = libbuild.la -lpfm
processor_la_LDFLAGS = $(link_plugin)
endif

INSTALLED_TESTS += tests/counts/figures.sh tests/counts/high_level.sh tests/counts/kernel.sh \
	tests/counts/kinds.sh tests/counts/model.sh tests/counts/processor.sh
