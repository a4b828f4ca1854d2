/* --sites, with chosen times. */
#include "jobs.h"

#define HEAD "name,function,file,line,calls,total_ns,wait_ns,estimated,address\n"

static void receive_at(struct test_process *process, const char *site, uint64_t begin, uint64_t end)
{
    const struct trace_message message = {1, {1, 0, 0}, 8};

    tare_stream_begin(test_stream(process, 0), begin, test_define(process, site, KIND_MPI, 0, ""));
    PUT_RECORD(process, 0, begin, TRACE_MPI_POST, REQUEST_BLOCKING, message);
    PUT_RECORD(process, 0, end, TRACE_MPI_RECEIVE, REQUEST_BLOCKING, message);
    tare_stream_end(test_stream(process, 0), end, 0);
}

/* The sender's calls have no sites. */
static const char *sites_with_sends(int sends)
{
    struct test_process *sender = open_rank(0, 2, 0), *receiver = open_rank(1, 2, 0);

    for (int i = 1; i <= sends; i++)
        put_send(sender, 1000 * i, 1000 * i + 1, 1, 0, 8, 0);
    receive_at(receiver, "MPI_Recv solve(int, int) const a.cc:7", 900, 1010);
    receive_at(receiver, "MPI_Recv a.out+0x1f", 1700, 2010);
    receive_at(receiver, "MPI_Recv solve(int, int) const a.cc:7", 2950, 3010);
    receive_at(receiver, "MPI_Recv \tmy file.c:9", 4005, 4010);
    test_process_close(sender, 5000);
    test_process_close(receiver, 5000);
    test_capture_log();
    return report_text("trace", VIEW_SITES, TABLE_CSV);
}

TEST(each_site_has_its_own_calls_time_and_waits)
{
    ck_assert_str_eq(sites_with_sends(4),
                     HEAD "MPI_Recv,,,,1,310,300,0,a.out+0x1f\n"
                          "MPI_Recv,\"solve(int, int) const\",a.cc,7,2,170,150,0,\n"
                          "MPI_Recv,,my file.c,9,1,5,0,0,\n"
                          "MPI_Send,,,,4,4,0,0,\n");
    expect_part(test_log(), "no sites for some calls");
}

TEST(a_site_that_lacks_a_partner_has_a_lower_bound_or_no_wait)
{
    ck_assert_str_eq(sites_with_sends(2),
                     HEAD "MPI_Recv,,,,1,310,300,0,a.out+0x1f\n"
                          "MPI_Recv,\"solve(int, int) const\",a.cc,7,2,170,100,1,\n"
                          "MPI_Recv,,my file.c,9,1,5,,0,\n"
                          "MPI_Send,,,,2,2,0,0,\n");
}
