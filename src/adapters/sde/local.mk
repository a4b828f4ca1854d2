if HAVE_SDE
lib_LTLIBRARIES += libtare-sde.la
libtare_sde_la_SOURCES = src/adapters/sde/provider.c src/base/map.c
libtare_sde_la_CFLAGS = $(AM_CFLAGS)
# The counters come first, since libtare has tables of the same names for release 1.0.
libtare_sde_la_LIBADD = libtare-counters.la libtare.la $(PAPI_LIBS:-lpapi=) -lsde
libtare_sde_la_LDFLAGS = $(link_adapter)
INSTALLED_TESTS += tests/papi/sde.sh
endif
