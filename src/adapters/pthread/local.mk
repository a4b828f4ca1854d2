lib_LTLIBRARIES += libtare-pthread.la
libtare_pthread_la_SOURCES = src/adapters/pthread/callers.c src/adapters/pthread/conditions.c \
	src/adapters/pthread/forks.c src/adapters/pthread/locks.c src/adapters/next.c \
	src/adapters/pthread/threads.c src/adapters/pthread/waits.c src/adapters/dynamic.c
libtare_pthread_la_CFLAGS = $(compile_adapter) -fvisibility=hidden
libtare_pthread_la_LIBADD = libadapter.la libtare.la
libtare_pthread_la_LDFLAGS = -version-info 1:0:0 $(link_injected) \
	-Wl,--version-script=$(srcdir)/src/adapters/pthread/pthread.map
EXTRA_libtare_pthread_la_DEPENDENCIES = src/adapters/pthread/pthread.map

dist_man_MANS += man/tare-pthreads.7
INSTALLED_TESTS += tests/pthreads/waits.sh tests/pthreads/undisturbed.sh tests/pthreads/runtimes.sh
BENCHMARKS += tests/bench/pthreads.sh
