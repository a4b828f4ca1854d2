/* The classes of the sysfs source, on fixture trees. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "counters/tree.h"
#include "support/events.h"
#include "support/faults.h"

TEST(three_hundred_interfaces_fit_with_their_names_in_full)
{
    for (int i = 0; i < 300; i++)
        put(path_of(NET("veth%d") "tx_dropped", i).text, "5");
    ck_assert(strstr(listed_names(&tare_sysfs_source), " net:veth299:tx_dropped "));
    struct events events = start_events("sysfs:::net:veth299:tx_dropped");
    put(NET("veth299") "tx_dropped", "505");
    expect_read(events, "500");
    end_events(events);
}

TEST(sectors_are_512_bytes_on_any_device_and_one_read_serves_all_fields)
{
    put("block/sda/queue/hw_sector_size", "4096");
    put("block/sda/stat", "    1 0 8 0 0 0 0 0 0 0 0");
    struct events events =
        start_events("sysfs:::block:sda:read_bytes,block:sda:read_ios,block:sda:in_flight");
    put("block/sda/stat", "    2 0 16 0 0 0 0 0 3 0 0");
    faults[CALL_READ].calls = 0;
    expect_read(events, "4096 1 3");
    ck_assert_int_eq(faults[CALL_READ].calls, 1);
    test_capture_log();
    ck_assert_int_lt(try_event("sysfs:::block:sda:flush_ios"), 0); /* an older kernel's file */
    expect_read(events, "4096 1 3");
    end_events(events);
}

TEST(only_the_columns_that_a_disk_has_are_listed)
{
    put("block/sda/stat", "1 2 3 4 5 6 7 8 9 10 11");
    put("block/sdb/stat", "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15");
    const char *names = listed_names(&tare_sysfs_source);
    ck_assert(strstr(names, " block:sda:time_in_queue block:sdb:"));
    ck_assert_str_eq(strstr(names, " block:sdb:discard_ticks"), " block:sdb:discard_ticks ");
}

static void put_zone(const char *zone, const char *name, int energy)
{
    put(path_of("class/powercap/%s/name", zone).text, "%s", name);
    put(path_of("class/powercap/%s/max_energy_range_uj", zone).text, "1000");
    put(path_of("class/powercap/%s/energy_uj", zone).text, "%d", energy);
}

TEST(zones_go_by_name_and_overlapping_ones_are_marked)
{
    put_zone("intel-rapl:0", "package-0", 0);
    put_zone("intel-rapl:0:0", "core", 0);
    put_zone("intel-rapl:0:1", "dram", 0);
    put_zone("intel-rapl:1", "psys", 0);
    put_zone("intel-rapl:2", "package-1", 0);
    put_zone("intel-rapl-mmio:0", "package-0", 0);
    ck_assert(!info_of("sysfs:::powercap:package-0:energy_uj").last_resort);
    ck_assert(!info_of("sysfs:::powercap:package-1:energy_uj").last_resort);
    ck_assert(!info_of("sysfs:::powercap:package-0:dram:energy_uj").last_resort);
    ck_assert(info_of("sysfs:::powercap:package-0:core:energy_uj").last_resort);
    ck_assert(info_of("sysfs:::powercap:psys:energy_uj").last_resort);
    ck_assert(info_of("sysfs:::powercap:intel-rapl-mmio:package-0:energy_uj").last_resort);
}

TEST(energy_is_unwrapped)
{
    put_zone("intel-rapl:0", "package-0", 100);
    struct events events =
        start_events("sysfs:::powercap:package-0:energy_uj,powercap:package-0:energy_uj:status");
    put_zone("intel-rapl:0", "package-0", 900);
    expect_read(events, "800 0");
    put_zone("intel-rapl:0", "package-0", 200);
    expect_read(events, "1100 0");
    end_events(events);
}

static void put_chip(int number, const char *device, int temperature)
{
    put(path_of("devices/%s/vendor", device).text, "1");
    put(path_of("class/hwmon/hwmon%d/name", number).text, "nvme");
    put(path_of("class/hwmon/hwmon%d/temp1_input", number).text, "%d", temperature);
    remove(path_of("sys/class/hwmon/hwmon%d/device", number).text);
    put_link(path_of("class/hwmon/hwmon%d/device", number).text,
             path_of("devices/%s", device).text);
}

TEST(equal_chips_follow_their_device_and_not_their_number)
{
    for (int boot = 0; boot < 2; boot++) {
        put_chip(boot, "pci-a", 25000);
        put_chip(!boot, "pci-b", -9500);
        struct events events =
            start_events("sysfs:::hwmon:nvme-pci-a:temp1,hwmon:nvme-pci-b:temp1");
        expect_read(events, "25000 -9500");
        end_events(events);
        tare_sysfs_source.shutdown();
    }
}

TEST(sensors_under_the_device_are_listed_by_their_labels)
{
    put("class/hwmon/hwmon0/device/name", "w83627");
    put("class/hwmon/hwmon0/device/temp1_input", "31000");
    put("class/hwmon/hwmon0/device/temp1_label", "Inlet");
    put("class/hwmon/hwmon0/device/fan2_input", "900");
    ck_assert_str_eq(listed_names(&tare_sysfs_source), " hwmon:w83627:fan2 hwmon:w83627:Inlet ");
    struct events events =
        start_events("sysfs:::hwmon:w83627:Inlet,hwmon:w83627:temp1,hwmon:w83627:fan2");
    expect_read(events, "31000 31000 900");
    end_events(events);
}

TEST(only_the_chosen_sensor_is_read)
{
    put("class/hwmon/hwmon0/name", "board");
    for (int i = 1; i <= 100; i++)
        put(path_of("class/hwmon/hwmon0/temp%d_input", i).text, "%d", i);
    struct events events = start_events("sysfs:::hwmon:board:temp77");
    faults[CALL_READ].calls = 0;
    expect_read(events, "77");
    ck_assert_int_eq(faults[CALL_READ].calls, 1);
    end_events(events);
}

TEST(thermal_zones_numa_nodes_and_named_files_are_read)
{
    put("class/thermal/thermal_zone0/type", "acpitz");
    put("class/thermal/thermal_zone0/temp", "-5");
    put("class/thermal/thermal_zone1/type", "acpitz");
    put("class/thermal/thermal_zone1/temp", "6");
    put("devices/system/node/node0/numastat", "numa_hit 10\nnuma_miss 20");
    put("kernel/a b", "7");
    struct events events =
        start_events("sysfs:::thermal:acpitz:temp,thermal:acpitz-2:temp,numa:node0:numa_miss,"
                     "counter:kernel/a%20b,gauge:/sys/kernel/a%20b");
    put("devices/system/node/node0/numastat", "numa_hit 11\nnuma_miss 25");
    put("kernel/a b", " 9\r");
    expect_read(events, "-5 6 5 2 9");
    ck_assert_str_eq(info_of("sysfs:::numa:node0:numa_miss").unit, "allocations");
    end_events(events);
}

TEST(a_named_file_may_have_a_unit_or_a_time_after_its_number)
{
    put("joules", "100 J 5120044310221 us");
    put("stamped", "7@1766741234.004512877");
    put("link", "-3 dBm");
    struct events events = start_events("sysfs:::counter:joules,counter:stamped,gauge:link");
    put("joules", "112 J 5120044410221 us");
    put("stamped", "10@1766741235.000000001");
    expect_read(events, "12 3 -3");
    end_events(events);
}

static void expect_refusal(const char *name, const char *cause)
{
    test_capture_log();
    ck_assert_int_lt(try_event(name), 0);
    expect_log(1, cause);
}

TEST(what_holds_no_number_is_refused_with_its_cause)
{
    put("empty", "%s", "");
    put("text", "up");
    put("negative", "-1");
    put("two", "1 2");
    put("fraction", "2.5 GT/s");
    put("hexadecimal", "3f");
    put("huge", "18446744073709551616");
    put("folder/file", "1");
    test_write_file("outside", "1\n");
    put_link("link", "../outside");
    ck_assert_int_eq(mkfifo("sys/pipe", 0600), 0);
    expect_refusal("sysfs:::counter:empty", "is empty");
    expect_refusal("sysfs:::counter:text", "holds \"up\"");
    expect_refusal("sysfs:::counter:negative", "only a gauge");
    expect_refusal("sysfs:::counter:two", "holds \"1 2\"");
    expect_refusal("sysfs:::gauge:fraction", "holds \"2.5 GT/s\"");
    expect_refusal("sysfs:::gauge:hexadecimal", "holds \"3f\"");
    expect_refusal("sysfs:::counter:huge", "of 64 bits");
    expect_refusal("sysfs:::counter:folder", "not a regular file");
    expect_refusal("sysfs:::counter:pipe", "not a regular file");
    expect_refusal("sysfs:::counter:../outside", "lies outside");
    expect_refusal("sysfs:::counter:link", "lies outside");
}

TEST(unknown_and_overlong_names_are_explained)
{
    put(NET("lo") "tx_bytes", "1");
    struct path name = path_of("counter:%0200d", 1);
    ck_assert_int_eq(tare_sysfs_source.lookup(name.text), -ENOENT);
    test_capture_log();
    tare_sysfs_source.explain(name.text);
    expect_log(1, "longer than 127 bytes");
    tare_sysfs_source.explain("PAPI_TOT_CYC");
    tare_sysfs_source.explain("net:lo:tx_byte");
    expect_log(2, "net:lo:tx_byte is no event");
}
