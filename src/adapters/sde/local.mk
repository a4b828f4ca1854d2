if HAVE_SDE
lib_LTLIBRARIES += libtare-sde.la
libtare_sde_la_SOURCES = src/adapters/sde/provider.c
libtare_sde_la_LIBADD = libtare.la $(PAPI_LIBS:-lpapi=) -lsde
libtare_sde_la_LDFLAGS = $(link_adapter)
INSTALLED_TESTS += tests/papi/sde.sh
endif
