/* Which ports `all` and `local` stand for. */
#include <errno.h>

#include "counters/tree.h"
#include "support/events.h"

static void put_port(const char *device, int number, const char *rate, const char *link_layer)
{
    struct path port = path_of("class/infiniband/%s/ports/%d", device, number);

    put(path_of("%s/state", port.text).text, "4: ACTIVE");
    put(path_of("%s/rate", port.text).text, "%s Gb/sec", rate);
    put(path_of("%s/link_layer", port.text).text, "%s", link_layer);
    put(path_of("%s/counters/port_xmit_data", port.text).text, "0");
}

static void put_words(const char *device, int number, const char *words)
{
    put(path_of("class/infiniband/%s/ports/%d/counters/port_xmit_data", device, number).text, "%s",
        words);
}

static void expect_planes_to_count_once(const char *sub_device)
{
    put_port("mlx5_0", 1, "800", "InfiniBand");
    put_port(sub_device, 1, "400", "InfiniBand");
    put_port(sub_device, 2, "400", "InfiniBand");
    struct events events = start_events(
        path_of("infiniband:::all:tx_bytes,local:tx_bytes,%s_2:tx_bytes", sub_device).text);
    put_words("mlx5_0", 1, "250");
    put_words(sub_device, 1, "150");
    put_words(sub_device, 2, "100");
    expect_read(events, "1000 1000 400");
    end_events(events);
}

TEST(a_sub_device_is_known_by_its_name)
{
    expect_planes_to_count_once("smi0");
}

TEST(a_sub_device_is_known_by_sharing_its_parents_function)
{
    put("devices/0000:03:00.0/vendor", "0x15b3");
    put("drivers/mlx5_core/bind", "-");
    put_link("devices/0000:03:00.0/driver", "drivers/mlx5_core");
    put_link("class/infiniband/mlx5_0/device", "devices/0000:03:00.0");
    put_link("class/infiniband/planes/device", "devices/0000:03:00.0");
    expect_planes_to_count_once("planes");
}

TEST(both_ports_of_an_ordinary_adapter_count)
{
    put("class/infiniband/mlx4_0/device/vendor", "0x15b3");
    put_link("class/infiniband/rxe0/device", "class/infiniband/mlx4_0/device");
    put_port("rxe0", 1, "56", "Ethernet");
    put_port("mlx4_0", 1, "56", "InfiniBand");
    put_port("mlx4_0", 2, "56", "InfiniBand");
    struct events events = start_events("infiniband:::all:tx_bytes");
    put_words("mlx4_0", 1, "1");
    put_words("mlx4_0", 2, "2");
    expect_read(events, "12");
    end_events(events);
}

TEST(a_port_without_a_pma_is_left_out_with_one_notice)
{
    put_port("cxgb4_0", 1, "200", "InfiniBand");
    put_words("cxgb4_0", 1, "N/A (no PMA)");
    put_port("mlx5_0", 1, "200", "InfiniBand");
    put_port("mlx5_1", 1, "200", "InfiniBand");
    test_capture_log();
    struct events events = start_events("infiniband:::all:tx_bytes,all:tx_bytes:status");
    expect_log(1, "cxgb4_0/ports/1/counters/port_xmit_data gives \"N/A (no PMA)\"");
    struct events local = start_events("infiniband:::local:tx_bytes");
    put_words("mlx5_0", 1, "1");
    put_words("mlx5_1", 1, "2");
    expect_read(events, "12 0");
    expect_read(local, "4");
    end_events(events);
    end_events(local);
}

TEST(a_sum_is_refused_if_no_port_serves_it_or_if_one_is_broken)
{
    put_port("mlx5_0", 1, "200", "InfiniBand");
    put_words("mlx5_0", 1, "N/A (no PMA)");
    test_capture_log();
    ck_assert_int_lt(try_event("infiniband:::all:tx_bytes"), 0);
    ck_assert_int_lt(try_event("infiniband:::local:tx_bytes"), 0);
    expect_log(2, "no PMA");
    put_words("mlx5_0", 1, "1");
    put_port("mlx5_1", 1, "200", "InfiniBand");
    put_words("mlx5_1", 1, "");
    listed_names(&tare_infiniband_source);
    ck_assert_int_lt(try_event("infiniband:::all:tx_bytes"), 0);
    expect_log(3, "is empty");
}

TEST(local_passes_over_a_management_port)
{
    static const char *const rates[] = {"10", "100", "200"};

    put_port("mlx5_0", 1, "200", "InfiniBand");
    for (int i = 0; i < 3; i++) {
        put_port("irdma0", 1, rates[i], "Ethernet");
        put_words("mlx5_0", 1, "0");
        struct events events = start_events("infiniband:::local:tx_bytes");
        put_words("mlx5_0", 1, "250");
        expect_read(events, "1000");
        end_events(events);
    }
}
