lib_LTLIBRARIES += libtare-functions.la
libtare_functions_la_SOURCES = src/adapters/functions/hooks.c
libtare_functions_la_LIBADD = libsymbols.la libtare.la
libtare_functions_la_LDFLAGS = $(link_adapter)
