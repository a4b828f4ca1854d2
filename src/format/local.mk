# The reader and the packing are part of libanalysis.
librecord_la_SOURCES += src/format/chunk.c src/format/code.c src/format/file.c \
	src/format/stream.c src/format/tallies.c

# libtare-counters needs it too.
libbase_la_SOURCES += src/format/counts.c
