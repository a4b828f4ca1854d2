PAPI_ROOT = $(abs_top_builddir)/papi/root

if BUILD_PAPI
BUILT_SOURCES += papi/built
AM_DISTCHECK_CONFIGURE_FLAGS = --with-papi-source='$(PAPI_SOURCE)' PAPI_OPTIONS="$(PAPI_OPTIONS)"

papi/built: config.status components/build-papi components/common/Rules.common \
		components/common/adapter.c components/common/adapter.h components/common/source.h \
		components/infiniband/infiniband.c components/sysfs/sysfs.c components/timing/timing.c
	$(AM_V_GEN)CC='$(CC)' CFLAGS='$(CFLAGS)' \
		LDFLAGS='$(LDFLAGS) $(PAPI_INLINING) -Wl,-rpath,$(libdir)' \
		TARE_LIBDIR='$(libdir)' $(srcdir)/components/build-papi '$(PAPI_SOURCE)' papi \
		'$(abs_top_srcdir)/components' $(PAPI_OPTIONS) --with-components='$(PAPI_COMPONENTS)' \
		--prefix='$(prefix)' --bindir='$(bindir)' --libdir='$(libdir)' \
		--includedir='$(includedir)' --datarootdir='$(datarootdir)' --mandir='$(mandir)'
	@touch $@

# tar gets only files: it would change the modes of folders, and fail if another job made one first.
install-exec-local: papi/built
	$(MKDIR_P) '$(DESTDIR)/'
	(cd papi/root && find . -type d -print0) | (cd '$(DESTDIR)/' && xargs -0 $(MKDIR_P))
	(cd papi/root && find . ! -type d -print0 | tar -cf - --null -T -) | \
		tar -xf - --no-same-owner --keep-directory-symlink -C '$(DESTDIR)/'

uninstall-local: papi/built
	(cd papi/root && find . ! -type d -print0) | (cd '$(DESTDIR)/' && xargs -0 rm -f)

clean-local:
	rm -rf papi

check_PROGRAMS += tests/papi/run
tests_papi_run_SOURCES = tests/papi/verbs.c tests/stress/papi.c
tests_papi_run_LDADD = libtest.la libtare-counters.la libtare.la libcore.la $(PAPI_LIBS)
tests_papi_run_LDFLAGS = -no-install -Wl,-rpath,$(PAPI_ROOT)$(libdir)

INSTALLED_TESTS += tests/papi/by_hand.sh tests/papi/high_level.sh tests/papi/loopback.sh \
	tests/papi/own_tests.sh tests/papi/system_calls.sh tests/papi/utilities.sh tests/guest/rdma.sh
BENCHMARKS += tests/bench/counters.sh tests/guest/sampled.sh
endif
