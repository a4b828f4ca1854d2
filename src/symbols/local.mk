librecord_la_SOURCES += src/symbols/binary.c src/symbols/debug_file.c src/symbols/demangle.c \
	src/symbols/elf_file.c src/symbols/filter.c src/symbols/name.c
libanalysis_la_SOURCES += src/symbols/place.c src/symbols/stripped.c

if HAVE_DEMANGLE
librecord_la_LIBADD += -lsupc++
endif

if HAVE_DW
libanalysis_la_SOURCES += src/symbols/lines.c src/symbols/scopes.c
libanalysis_la_LIBADD += $(DW_LIBS)
pkglib_LTLIBRARIES += line_reader.la
line_reader_la_SOURCES = src/symbols/lines.c src/symbols/scopes.c src/base/array.c
line_reader_la_LIBADD = libbuild.la $(DW_LIBS)
line_reader_la_LDFLAGS = $(link_plugin)
INSTALLED_TESTS += tests/names/code.sh
endif
