libcore_la_SOURCES += src/counters/batch.c src/counters/catalog.c src/counters/file.c \
	src/counters/infiniband.c src/counters/infiniband_facts.c src/counters/lock.c \
	src/counters/meter.c src/counters/mode.c src/counters/ports.c src/counters/sampler.c \
	src/counters/scan.c src/counters/set.c src/counters/sysfs.c src/counters/topology.c \
	src/counters/tree.c src/counters/classes/block.c src/counters/classes/hwmon.c \
	src/counters/classes/named_file.c src/counters/classes/net.c src/counters/classes/numa.c \
	src/counters/classes/powercap.c src/counters/classes/thermal.c

pkglib_LTLIBRARIES += hwloc.la
hwloc_la_SOURCES = src/counters/hwloc_plugin.c
hwloc_la_CFLAGS = $(AM_CFLAGS)
hwloc_la_LIBADD = $(HWLOC_LIBS)
hwloc_la_LDFLAGS = $(link_plugin)

if HAVE_MNL
libcore_la_SOURCES += src/counters/netlink.c src/counters/netlink_net.c src/counters/netlink_rdma.c
libcore_la_LIBADD += $(MNL_LIBS)
endif

check_PROGRAMS += tests/unit/counters/run
tests_unit_counters_run_SOURCES = tests/unit/counters/classes.c tests/unit/counters/infiniband.c \
	tests/unit/counters/locality.c tests/unit/counters/sampler.c tests/unit/counters/set.c \
	tests/support/faults.c src/counters/hwloc_plugin.c
tests_unit_counters_run_LDADD = libtest.la libcore.la $(HWLOC_LIBS)
tests_unit_counters_run_LDFLAGS = $(link_faults)
