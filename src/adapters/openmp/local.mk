# Each OpenMP adapter gets its own copy, and exports none of it.
noinst_LTLIBRARIES += libopenmp.la
libopenmp_la_SOURCES = src/adapters/openmp/constructs.c src/adapters/openmp/joins.c \
	src/adapters/openmp/teams.c
libopenmp_la_CFLAGS = $(compile_adapter) -fvisibility=hidden
