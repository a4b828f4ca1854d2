libcore_la_SOURCES += src/base/arena.c src/base/array.c src/base/aside.c src/base/clock.c \
	src/base/descriptor.c src/base/event_name.c src/base/globs.c src/base/log.c src/base/map.c \
	src/base/names.c src/base/number.c src/base/objects.c src/base/plugin.c src/base/printable.c \
	src/base/signals.c src/base/sort.c

check_PROGRAMS += tests/unit/base/run
tests_unit_base_run_SOURCES = tests/unit/base/containers.c tests/unit/base/globs.c \
	tests/unit/base/log.c tests/unit/base/number.c tests/unit/base/printable.c
tests_unit_base_run_LDADD = libtest.la libcore.la
