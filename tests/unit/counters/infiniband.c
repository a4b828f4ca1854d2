/* Each driver's layout, on fixture trees. */
#include <errno.h>

#include "counters/tree.h"
#include "support/events.h"
#include "support/faults.h"

#define MLX5 PORT("mlx5_0")

static void put_mlx5(void)
{
    put(MLX5 "counters/port_xmit_data", "1000");
    put(MLX5 "counters/port_rcv_data", "0");
    put(MLX5 "counters/port_xmit_packets", "0");
    put(MLX5 "counters/unicast_xmit_packets", "0");
    put(MLX5 "hw_counters/out_of_buffer", "0");
    put(MLX5 "hw_counters/lifespan", "12");
}

TEST(mlx5_has_the_names_of_papis_component)
{
    put_mlx5();
    ck_assert_str_eq(listed_names(&tare_infiniband_source),
                     " all:tx_bytes local:tx_bytes mlx5_0_1:tx_bytes all:rx_bytes local:rx_bytes "
                     "mlx5_0_1:rx_bytes mlx5_0_1_ext:lifespan mlx5_0_1_ext:out_of_buffer "
                     "mlx5_0_1_ext:port_rcv_data mlx5_0_1_ext:port_xmit_data "
                     "mlx5_0_1:port_xmit_packets mlx5_0_1:unicast_xmit_packets ");
    ck_assert_str_eq(info_of("infiniband:::mlx5_0_1:port_xmit_data").unit, "4-byte words");
    ck_assert_int_eq(try_event("infiniband:::mlx5_0_1_ext:port_xmit_packets"), 0);
    ck_assert_int_eq(try_event("infiniband:::MLX5_0_1:Out_Of_Buffer"), 0);
}

TEST(words_are_four_bytes_at_any_link_width_and_state)
{
    put_mlx5();
    put(MLX5 "rate", "10 Gb/sec (1X QDR)");
    put(MLX5 "state", "1: DOWN");
    struct events events = start_events(
        "infiniband:::mlx5_0_1_ext:port_xmit_data,mlx5_0_1:tx_bytes,mlx5_0_1_ext:lifespan");
    expect_read(events, "0 0 12");
    put(MLX5 "counters/port_xmit_data", "1250");
    expect_read(events, "250 1000 12");
    end_events(events);
}

TEST(mlx4_bytes_come_from_the_widest_file)
{
    put(PORT("mlx4_0") "counters/port_xmit_data", "4294967295");
    put(PORT("mlx4_0") "counters_ext/port_xmit_data_64", "4294967295");
    struct events events = start_events("infiniband:::mlx4_0_1:tx_bytes,mlx4_0_1:tx_bytes:status,"
                                        "mlx4_0_1_ext:port_xmit_data:status");
    put(PORT("mlx4_0") "counters_ext/port_xmit_data_64", "4294967305");
    expect_read(events, "40 0 1");
    end_events(events);
}

TEST(narrow_counters_at_all_ones_are_saturated)
{
    put_mlx5();
    put(MLX5 "counters/port_xmit_wait", "4294967295");
    put(MLX5 "counters/port_xmit_discards", "65535");
    put(MLX5 "counters/link_downed", "255");
    put(MLX5 "counters/symbol_error", "255");
    put(MLX5 "counters/port_xmit_data", "4294967295");
    struct events events = start_events(
        "infiniband:::mlx5_0_1:port_xmit_wait:status,mlx5_0_1:port_xmit_discards:status,"
        "mlx5_0_1:link_downed:status,mlx5_0_1:symbol_error:status,mlx5_0_1:tx_bytes:status");
    expect_read(events, "1 1 1 0 0");
    end_events(events);
}

TEST(mlx5_queue_counters_wrap_at_32_bits_and_ask_to_be_polled)
{
    put(MLX5 "hw_counters/rx_write_requests", "3000000000");
    put(MLX5 "hw_counters/np_cnp_sent", "3000000000");
    put(PORT("bnxt_re0") "hw_counters/rx_write_requests", "3000000000");
    struct events events = start_events(
        "infiniband:::mlx5_0_1_ext:rx_write_requests,mlx5_0_1_ext:rx_write_requests:status,"
        "mlx5_0_1_ext:np_cnp_sent,bnxt_re0_1_ext:rx_write_requests");
    put(MLX5 "hw_counters/rx_write_requests", "5");
    put(MLX5 "hw_counters/np_cnp_sent", "5");
    put(PORT("bnxt_re0") "hw_counters/rx_write_requests", "5");
    expect_read(events, "1294967301 0 5 5");
    ck_assert_uint_gt(info_of("infiniband:::mlx5_0_1_ext:rx_write_requests").poll_ms, 0);
    ck_assert_uint_eq(info_of("infiniband:::mlx5_0_1_ext:np_cnp_sent").poll_ms, 0);
    end_events(events);
}

TEST(a_renamed_mlx5_is_known_by_its_driver)
{
    put("bus/pci/drivers/mlx5_core/bind", "%s", "");
    put_link("class/infiniband/ibp65s0/device/driver", "bus/pci/drivers/mlx5_core");
    put(PORT("ibp65s0") "hw_counters/out_of_buffer", "4294967295");
    struct events events = start_events("infiniband:::ibp65s0_1_ext:out_of_buffer");
    put(PORT("ibp65s0") "hw_counters/out_of_buffer", "1");
    expect_read(events, "2");
    end_events(events);
}

TEST(data_files_can_be_wide_without_the_unicast_files)
{
    put(MLX5 "counters/port_xmit_data", "4294967295");
    put(PORT("other0") "counters/port_xmit_data", "4294967296");
    struct events events = start_events(
        "infiniband:::mlx5_0_1:tx_bytes:status,other0_1:tx_bytes,other0_1:tx_bytes:status");
    put(PORT("other0") "counters/port_xmit_data", "4294967306");
    expect_read(events, "0 40 0");
    end_events(events);
}

TEST(an_adapter_without_counters_names_the_namespace)
{
    char reason[300];

    put(MLX5 "state", "4: ACTIVE");
    ck_assert_int_eq(tare_infiniband_source.probe(reason, sizeof reason), -ENODEV);
    ck_assert(strstr(reason, "mlx5_0 shows no counters") && strstr(reason, "namespace"));
    test_capture_log();
    tare_infiniband_source.explain("mlx5_0_1:tx_bytes");
    expect_log(1, "namespace");
}

TEST(only_a_name_that_seems_ours_is_explained)
{
    put_mlx5();
    test_capture_log();
    tare_infiniband_source.explain("OFFCORE_RESPONSE_0:SNP_ANY:u=1");
    tare_infiniband_source.explain("simd_fp_256:packed_single");
    tare_infiniband_source.explain("L2_1:ANY");
    tare_infiniband_source.explain("perf::PAGE-FAULTS:u=1");
    expect_log(0, "");
    tare_infiniband_source.explain("mlx5_0_1:tx_bytez");
    tare_infiniband_source.explain("mlx5_7_1_ext:port_xmit_data");
    tare_infiniband_source.explain("all:tx_bytez");
    expect_log(3, "is no event");
}

TEST(hfi1_names_are_encoded_and_its_flits_are_eight_bytes)
{
    put("class/infiniband/hfi1_0/hw_counters/DcXmitFlits", "1");
    put("class/infiniband/hfi1_0/hw_counters/Pio Reserved 30", "1");
    put(PORT("hfi1_0") "hw_counters/SwLinkUp,32", "1");
    put(PORT("hfi1_0") "counters/port_xmit_data", "0");
    ck_assert(strstr(listed_names(&tare_infiniband_source), " hfi1_0_dev:Pio%20Reserved%2030 "));
    struct events events = start_events(
        "infiniband:::hfi1_0_dev:DcXmitFlits,hfi1_0_1_ext:SwLinkUp%2C32,hfi1_0_1:tx_bytes");
    put(PORT("hfi1_0") "hw_counters/SwLinkUp,32", "3");
    put(PORT("hfi1_0") "counters/port_xmit_data", "10");
    expect_read(events, "0 2 80");
    end_events(events);
}

static void put_drivers(int value)
{
    put(PORT("efa_0") "hw_counters/tx_bytes", "%d", value);
    put(PORT("irdma0") "hw_counters/ip4OutOctets", "%d", value);
    put(PORT("irdma0") "hw_counters/ip6OutOctets", "%d", value);
    put(PORT("bnxt_re0") "hw_counters/tx_bytes", "%d", value);
    put(PORT("bnxt_re0") "hw_counters/active_qps", "%d", value);
    put(PORT("rxe0") "hw_counters/rdma_sends", "%d", value);
    put(PORT("rxe0") "hw_counters/never_heard_of", "%d", value);
    put("class/infiniband/switch0/ports/0/counters/port_rcv_errors", "%d", value);
}

TEST(efa_irdma_bnxt_re_rxe_and_a_switch_work_side_by_side)
{
    put_drivers(100);
    struct events events = start_events(
        "infiniband:::efa_0_1:tx_bytes,irdma0_1:tx_bytes,bnxt_re0_1:tx_bytes,bnxt_re0_1_ext:active_"
        "qps,"
        "rxe0_1_ext:rdma_sends,rxe0_1_ext:never_heard_of,switch0_0:port_rcv_errors,all:tx_bytes");
    put_drivers(350);
    expect_read(events, "250 500 250 350 250 250 250 1000");
    ck_assert_int_eq(try_event("infiniband:::rxe0_1:tx_bytes"), -ENOENT);
    end_events(events);
}

TEST(a_port_without_a_pma_is_refused_and_its_neighbour_works)
{
    put_mlx5();
    put(PORT("cxgb4_0") "counters/port_xmit_data", "N/A (no PMA)");
    test_capture_log();
    ck_assert_int_lt(try_event("infiniband:::cxgb4_0_1:tx_bytes"), 0);
    expect_log(1, "counters/port_xmit_data holds \"N/A (no PMA)\"");
    ck_assert_int_eq(try_event("infiniband:::mlx5_0_1:tx_bytes"), 0);
}

TEST(listing_reads_no_counter_and_is_silent)
{
    char reason[200];

    put("class/net/x", "%s", "");
    test_capture_log();
    ck_assert_int_eq(tare_infiniband_source.probe(reason, sizeof reason), -ENODEV);
    ck_assert(strstr(reason, "no adapter"));
    put_mlx5();
    put(MLX5 "link_layer", "Ethernet");
    ck_assert_int_eq(tare_infiniband_source.probe(reason, sizeof reason), 12);
    listed_names(&tare_infiniband_source);
    ck_assert_int_eq(faults[CALL_READ].calls, 0);
    expect_log(0, "");
}

TEST(eight_adapters_of_46_counters_fit)
{
    for (int i = 0; i < 8 * 46; i++)
        put(path_of(PORT("mlx5_%d") "hw_counters/c%d", i / 46, i % 46).text, "1");
    ck_assert(strstr(listed_names(&tare_infiniband_source), " mlx5_7_1_ext:c45 "));
    struct events events = start_events("infiniband:::mlx5_7_1_ext:c45");
    put(PORT("mlx5_7") "hw_counters/c45", "8");
    expect_read(events, "7");
    end_events(events);
}
