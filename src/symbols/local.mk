librecord_la_SOURCES += src/symbols/binary.c src/symbols/demangle.c src/symbols/filter.c \
	src/symbols/name.c

if HAVE_DEMANGLE
librecord_la_LIBADD += -lsupc++
endif

if HAVE_DW
libanalysis_la_SOURCES += src/symbols/lines.c
libanalysis_la_LIBADD += $(DW_LIBS)
pkglib_LTLIBRARIES += line_reader.la
line_reader_la_SOURCES = src/symbols/lines.c
line_reader_la_LIBADD = libbuild.la $(DW_LIBS)
line_reader_la_LDFLAGS = $(link_plugin)
endif
