/* Slingshot adapters and Cray's pm_counters, on fixture trees. */
#include <errno.h>

#include "counters/tree.h"
#include "support/events.h"
#include "support/faults.h"

static void put_telemetry(int adapter, const char *file, const char *value)
{
    put(path_of("class/cxi/cxi%d/device/telemetry/%s", adapter, file).text,
        "%s@1766741234.004512877", value);
}

TEST(slingshot_has_bytes_for_each_adapter_for_all_and_for_the_nearest)
{
    put("class/cxi/cxi0/device/properties/link", "0");
    for (int i = 0; i < 2; i++) {
        put_telemetry(i, "hni_sts_tx_ok_octets", "73400320512");
        put_telemetry(i, "hni_sts_rx_ok_octets", "5");
        put_telemetry(i, "hni_tx_paused_0", "0");
    }
    struct events events =
        start_events("sysfs:::cxi:cxi0:tx_bytes,cxi:cxi0:rx_bytes,cxi:cxi1:hni_sts_tx_ok_octets,"
                     "cxi:all:tx_bytes,cxi:local:tx_bytes,cxi:all:hni_tx_paused_0");
    put_telemetry(0, "hni_sts_tx_ok_octets", "73400320612");
    put_telemetry(1, "hni_sts_tx_ok_octets", "73400321512");
    put_telemetry(0, "hni_sts_rx_ok_octets", "12");
    put_telemetry(0, "hni_tx_paused_0", "1");
    put_telemetry(1, "hni_tx_paused_0", "2");
    expect_read(events, "100 7 1000 1100 1000 3");
    ck_assert_str_eq(info_of("sysfs:::cxi:cxi0:hni_tx_paused_0").unit, "cycles");
    end_events(events);
}

TEST(slingshot_counters_wrap_at_56_bits_and_a_reloaded_driver_is_a_reset)
{
    put_telemetry(0, "hni_sts_tx_ok_octets", "72057594037927926");
    struct events events = start_events("sysfs:::cxi:cxi0:tx_bytes,cxi:cxi0:tx_bytes:status");
    put_telemetry(0, "hni_sts_tx_ok_octets", "90");
    expect_read(events, "100 0");
    put_telemetry(0, "hni_sts_tx_ok_octets", "3");
    expect_read(events, "103 2");
    end_events(events);
}

TEST(slingshot_gauges_read_as_they_stand)
{
    put_telemetry(0, "cq_sts_credits_in_use_lpe_cmd_credits", "9");
    struct events events = start_events("sysfs:::cxi:cxi0:cq_sts_credits_in_use_lpe_cmd_credits");
    put_telemetry(0, "cq_sts_credits_in_use_lpe_cmd_credits", "-2");
    expect_read(events, "-2");
    end_events(events);
}

TEST(a_slingshot_event_is_found_without_listing_the_telemetry)
{
    put_telemetry(0, "hni_sts_tx_ok_octets", "0");
    for (int i = 0; i < 1500; i++)
        put_telemetry(0, path_of("counter_%d", i).text, "0");
    faults[CALL_ALLOCATE].calls = 0;
    ck_assert_int_eq(try_event("sysfs:::cxi:cxi0:counter_77"), 0);
    ck_assert_int_lt(faults[CALL_ALLOCATE].calls, 100);
    ck_assert_int_eq(try_event("sysfs:::cxi:cxi0:..%2Ftelemetry%2Fcounter_77"), -ENOENT);
    ck_assert(strstr(listed_names(&tare_sysfs_source), " cxi:cxi0:counter_1499 "));
}

#define CRAY "cray/pm_counters/"

TEST(cray_files_are_read_in_their_own_units)
{
    put(CRAY "energy", "48211907 J 5120044310221 us");
    put(CRAY "accel_energy", "1000 J");
    put(CRAY "power", "655 W 5120044310221 us");
    put(CRAY "power_cap", "0 W");
    put(CRAY "cpu0_temp", "47 C 5120044310221 us");
    put(CRAY "freshness", "50113377");
    put(CRAY "raw_scan_hz", "10");
    struct events events =
        start_events("sysfs:::cray:energy,cray:accel_energy,cray:power,cray:power_cap,"
                     "cray:cpu0_temp,cray:freshness,cray:raw_scan_hz");
    put(CRAY "energy", "48212562 J 5120045310221 us");
    put(CRAY "accel_energy", "1090 J");
    put(CRAY "freshness", "50113387");
    expect_read(events, "655 90 655 0 47 10 10");
    ck_assert_str_eq(info_of("sysfs:::cray:energy").unit, "J");
    ck_assert_str_eq(info_of("sysfs:::cray:power").unit, "W");
    end_events(events);
}
