if HAVE_OMPT
lib_LTLIBRARIES += libtare-ompt.la
libtare_ompt_la_SOURCES = src/adapters/ompt/constructs.c src/adapters/ompt/joins.c \
	src/adapters/ompt/tool.c
libtare_ompt_la_CPPFLAGS = $(AM_CPPFLAGS) $(OMPT_CFLAGS)
libtare_ompt_la_CFLAGS = $(AM_CFLAGS) $(compile_adapter)
libtare_ompt_la_LIBADD = libsymbols.la libtare.la
libtare_ompt_la_LDFLAGS = $(link_adapter)

# libomp has libgomp's entry points too. `tare record` puts this folder on the library path.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)/gomp'
	test -z '$(LIBOMP)' || ln -sf '$(LIBOMP)' '$(DESTDIR)$(pkglibdir)/gomp/libgomp.so.1'

uninstall-hook:
	rm -f '$(DESTDIR)$(pkglibdir)/gomp/libgomp.so.1'

INSTALLED_TESTS += tests/openmp/constructs.sh tests/openmp/unmodified.sh
BENCHMARKS += tests/bench/openmp.sh
endif
