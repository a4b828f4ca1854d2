libbase_la_SOURCES = src/base/arena.c src/base/array.c src/base/spare_stack.c src/base/clock.c \
	src/base/descriptor.c src/base/event_name.c src/base/globs.c src/base/log.c src/base/map.c \
	src/base/names.c src/base/number.c src/base/objects.c src/base/plugin.c src/base/printable.c \
	src/base/signals.c src/base/sort.c
libbase_la_LIBADD = libbuild.la

# See build.h. Every plugin links this. The analysis shares nothing with another part.
noinst_LTLIBRARIES += libbuild.la
nodist_libbuild_la_SOURCES = build-hash.c
CLEANFILES += build-hash.c
hashed_sources := $(sort $(shell cd '$(srcdir)' && find components src -path src/analysis -prune \
	-o -path 'src/format/reader*' -prune -o ! -type d ! -name calls.h ! -name '.*' \
	\( -name '*.[ch]' -o -name '*.map' -o -name '*.table' -o -name '*.awk' \) -print))
build-hash.c: $(hashed_sources) Makefile
	$(AM_V_GEN)cd '$(srcdir)' && cat $(hashed_sources) | sha256sum | \
		sed 's/\(.\{16\}\).*/const char tare_build[] = "\1";/' >'$(abs_builddir)/$@'

check_PROGRAMS += tests/unit/base/run
tests_unit_base_run_SOURCES = tests/unit/base/containers.c tests/unit/base/globs.c \
	tests/unit/base/log.c tests/unit/base/number.c tests/unit/base/printable.c
tests_unit_base_run_LDADD = libtest.la libcore.la
