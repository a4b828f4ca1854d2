lib_LTLIBRARIES += libtare-papi.la
libtare_papi_la_SOURCES = src/adapters/papi/high_level.c src/adapters/dynamic.c \
	src/adapters/weak.c
libtare_papi_la_CFLAGS = $(compile_adapter)
libtare_papi_la_LIBADD = libadapter.la libtare.la
libtare_papi_la_LDFLAGS = $(link_adapter)
