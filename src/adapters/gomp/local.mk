lib_LTLIBRARIES += libtare-gomp.la
libtare_gomp_la_SOURCES = src/adapters/gomp/binding.c src/adapters/gomp/call.c \
	src/adapters/gomp/detached.c src/adapters/gomp/placement.c \
	src/adapters/gomp/runtime.c src/adapters/gomp/tasks.c \
	src/adapters/gomp/teams.c src/adapters/gomp/waits.c src/adapters/gomp/work.c \
	src/adapters/gomp/doacross.c src/adapters/gomp/workers.c src/adapters/dynamic.c \
	src/adapters/gomp/unload.c src/adapters/gomp/untraced.c
libtare_gomp_la_CFLAGS = $(compile_adapter) -fvisibility=hidden
libtare_gomp_la_LIBADD = libopenmp.la libadapter.la libtare.la
libtare_gomp_la_LDFLAGS = -version-info 1:0:0 $(link_injected) \
	-Wl,--version-script=$(srcdir)/src/adapters/gomp/gomp.map

INSTALLED_TESTS += tests/openmp/steps.sh tests/openmp/unmodified.sh
BENCHMARKS += tests/bench/programs.sh
EXTRA_libtare_gomp_la_DEPENDENCIES = src/adapters/gomp/gomp.map
