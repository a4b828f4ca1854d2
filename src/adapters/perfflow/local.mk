lib_LTLIBRARIES += libtare-perfflow.la
libtare_perfflow_la_SOURCES = src/adapters/perfflow/weave.c
libtare_perfflow_la_CFLAGS = $(compile_adapter)
libtare_perfflow_la_LIBADD = libadapter.la libtare.la
libtare_perfflow_la_LDFLAGS = $(link_adapter) -Wl,--as-needed
