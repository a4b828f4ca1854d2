# Each adapter that links this gets its own copy, and exports none of it.
noinst_LTLIBRARIES += libsymbols.la
libsymbols_la_SOURCES = src/adapters/symbols/demangle.c src/adapters/symbols/sites.c \
	src/base/signals.c
libsymbols_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
if HAVE_DW
libsymbols_la_SOURCES += src/adapters/symbols/dwarf.c
libsymbols_la_LIBADD = $(DW_LIBS)
else
libsymbols_la_SOURCES += src/adapters/symbols/dynamic.c
endif
