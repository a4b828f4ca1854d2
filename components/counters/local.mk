noinst_LTLIBRARIES += libcounters.la
libcounters_la_SOURCES = components/counters/accumulator.c components/counters/batch.c \
	components/counters/failure.c components/counters/file_reader.c \
	components/counters/high_descriptor.c components/counters/infiniband.c \
	components/counters/infiniband_adapter.c components/counters/infiniband_facts.c \
	components/counters/input.c components/counters/lock.c components/counters/mode.c \
	components/counters/native_event.c components/counters/native_table.c \
	components/counters/parse.c components/counters/ports.c components/counters/sampler.c \
	components/counters/scan.c components/counters/set.c components/counters/slot.c \
	components/counters/slot_fill.c components/counters/sysfs.c components/counters/topology.c \
	components/counters/tree.c components/counters/classes/block.c \
	components/counters/classes/cray.c components/counters/classes/cxi.c \
	components/counters/classes/hwmon.c components/counters/classes/hwmon_chips.c \
	components/counters/classes/layers.c components/counters/classes/named_file.c \
	components/counters/classes/net.c components/counters/classes/numa.c \
	components/counters/classes/powercap.c components/counters/classes/thermal.c
libcounters_la_LIBADD = $(MNL_LIBS)

lib_LTLIBRARIES += libtare-counters.la
libtare_counters_la_SOURCES = components/counters/library.c
libtare_counters_la_LIBADD = libcounters.la libbase.la
libtare_counters_la_LDFLAGS = -version-info 1:0:0 $(link_injected) \
	-Wl,--version-script=$(srcdir)/components/counters/counters.map
EXTRA_libtare_counters_la_DEPENDENCIES = components/counters/counters.map

pkglib_LTLIBRARIES += hwloc.la
hwloc_la_SOURCES = components/counters/hwloc_plugin.c
hwloc_la_CFLAGS = $(AM_CFLAGS)
hwloc_la_LIBADD = libbuild.la $(HWLOC_LIBS)
hwloc_la_LDFLAGS = $(link_plugin)

if HAVE_MNL
libcounters_la_SOURCES += components/counters/netlink.c components/counters/netlink_net.c \
	components/counters/netlink_rdma.c
endif

check_PROGRAMS += tests/unit/counters/run
tests_unit_counters_run_SOURCES = tests/unit/counters/classes.c tests/unit/counters/infiniband.c \
	tests/unit/counters/hpe.c tests/unit/counters/locality.c tests/unit/counters/ports.c \
	tests/unit/counters/sampler.c tests/unit/counters/set.c \
	tests/support/faults.c components/counters/hwloc_plugin.c
tests_unit_counters_run_LDADD = libtest.la libcore.la $(HWLOC_LIBS)
tests_unit_counters_run_LDFLAGS = $(link_faults)
