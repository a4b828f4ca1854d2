lib_LTLIBRARIES += libtare-functions.la
libtare_functions_la_SOURCES = src/adapters/functions/hooks.c src/adapters/functions/unload.c
libtare_functions_la_CFLAGS = $(compile_adapter)
libtare_functions_la_LIBADD = libadapter.la libtare.la
libtare_functions_la_LDFLAGS = $(link_adapter)
