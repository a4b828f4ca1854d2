# Two libraries: a preloaded tool would take the calls that another tool makes of its own functions.
lib_LTLIBRARIES += libtare-kokkos.la libtare-kokkos-offer.la
libtare_kokkos_la_SOURCES = src/adapters/kokkos/labels.c src/adapters/kokkos/tool.c
libtare_kokkos_la_CFLAGS = $(compile_adapter)
libtare_kokkos_la_LIBADD = libadapter.la libtare.la
libtare_kokkos_la_LDFLAGS = $(link_adapter)
libtare_kokkos_offer_la_SOURCES = src/adapters/kokkos/offer.c src/adapters/kokkos/copy.c \
	src/adapters/dynamic.c src/adapters/next.c src/symbols/elf_file.c
libtare_kokkos_offer_la_CFLAGS = $(compile_adapter)
libtare_kokkos_offer_la_LIBADD = libadapter.la libtare.la
libtare_kokkos_offer_la_LDFLAGS = $(link_adapter)

dist_man_MANS += man/tare-kokkos.7
INSTALLED_TESTS += tests/kokkos/kernels.sh tests/kokkos/versions.sh
BENCHMARKS += tests/bench/kokkos.sh
