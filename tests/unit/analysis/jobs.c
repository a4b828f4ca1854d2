#include "jobs.h"

#include "format/openmp.h"

struct test_process *open_rank(int rank, int ranks, uint64_t clock_domain)
{
    return test_process_open(
        "trace", (struct trace_header){.rank = rank, .ranks = ranks, .clock_domain = clock_domain});
}

static void begin_call(struct test_process *process, unsigned thread, uint64_t time,
                       const char *name)
{
    tare_stream_begin(test_stream(process, thread), time,
                      test_define(process, name, KIND_MPI, 0, ""));
}

static void end_call(struct test_process *process, uint64_t time, unsigned flags, uint32_t request)
{
    PUT_RECORD(process, 0, time, TRACE_MPI_DONE, REQUEST_BLOCKING | flags, request);
    tare_stream_end(test_stream(process, 0), time, 0);
}

void put_send(struct test_process *process, uint64_t begin, uint64_t end, int peer, int tag,
              uint64_t bytes, unsigned flags)
{
    begin_call(process, 0, begin, "MPI_Send");
    PUT_RECORD(process, 0, begin, TRACE_MPI_SEND, REQUEST_BLOCKING | flags,
               (struct trace_message){1, {1, peer, tag}, bytes});
    end_call(process, end, 0, 1);
}

void put_receive_on(struct test_process *process, unsigned thread, uint64_t begin, uint64_t end,
                    int peer, int tag)
{
    begin_call(process, thread, begin, "MPI_Recv");
    PUT_RECORD(process, thread, begin, TRACE_MPI_POST, REQUEST_BLOCKING,
               (struct trace_message){1 + thread, {1, TRACE_MPI_ANY, TRACE_MPI_ANY}, 0});
    PUT_RECORD(process, thread, end, TRACE_MPI_RECEIVE, REQUEST_BLOCKING,
               (struct trace_message){1 + thread, {1, peer, tag}, 8});
    tare_stream_end(test_stream(process, thread), end, 0);
}

void put_receive(struct test_process *process, uint64_t begin, uint64_t end, int peer, int tag)
{
    put_receive_on(process, 0, begin, end, peer, tag);
}

void put_collective(struct test_process *process, uint64_t begin, uint64_t end, uint32_t sequence,
                    const char *name, unsigned operation)
{
    const struct trace_header *header = test_file(process)->header;

    begin_call(process, 0, begin, name);
    PUT_RECORD(process, 0, begin, TRACE_MPI_COLLECTIVE, REQUEST_BLOCKING,
               (struct trace_collective){.sequence = sequence,
                                         .communicator = {1, header->rank, header->ranks},
                                         .root = TRACE_MPI_ANY,
                                         .operation = operation,
                                         .flow = FLOW_ALL_TO_ALL});
    end_call(process, end, REQUEST_COLLECTIVE, 1 + sequence);
}

void put_barrier(struct test_process *process, uint64_t begin, uint64_t end, uint32_t sequence)
{
    put_collective(process, begin, end, sequence, "MPI_Barrier", COLLECTIVE_BARRIER);
}

void put_member(struct test_process *process, unsigned thread, uint64_t team, uint64_t fork,
                uint64_t begin, const char *work, uint64_t arrival, uint64_t join)
{
    struct tare_stream *stream = test_stream(process, thread);

    if (!thread) {
        tare_stream_begin(stream, fork, test_define(process, OPENMP_PARALLEL, KIND_OMP, 0, ""));
        PUT_RECORD(process, 0, fork, OPENMP_FORK, 0, team);
    }
    tare_stream_begin(stream, begin, test_define(process, OPENMP_IMPLICIT_TASK, KIND_OMP, 0, ""));
    PUT_RECORD(process, thread, begin, OPENMP_MEMBER, 0, (struct openmp_member){team, 2, thread});
    if (work)
        test_events(process, thread, "%s", work);
    tare_stream_begin(stream, arrival, test_define(process, OPENMP_BARRIER, KIND_OMP_SYNC, 0, ""));
    for (int level = thread ? 1 : 0; level < 3; level++)
        tare_stream_end(stream, join, 0);
}

static void forget_edges(void *job)
{
    ((struct job *)job)->edges.count = 0;
    ((struct job *)job)->readings++;
}

static void keep_edge(void *job, const struct edge *edge)
{
    *PUSH(&((struct job *)job)->edges) = *edge;
}

const struct job *read_job(const char *folder)
{
    static struct job job;

    clocks_close(&job.clocks);
    trace_close(job.trace);
    job.readings = 0;
    ck_assert_int_eq(trace_open(folder, &job.trace), 0);
    clocks_open(&job.clocks, job.trace);
    ck_assert_int_eq(clocks_align(&job.clocks, job.trace,
                                  &(struct edge_consumer){
                                      .context = &job, .restart = forget_edges, .edge = keep_edge}),
                     0);
    return &job;
}

const char *report_text(const char *folder, unsigned views, enum table_format format)
{
    static char text[1 << 16];
    struct report report = {.views = views};
    FILE *out = fmemopen(text, sizeof text, "w");

    ck_assert_int_eq(trace_open(folder, &report.trace), 0);
    ck_assert_int_eq(report_read(&report), 0);
    report_print(&report, &(struct table_writer){.out = out, .format = format});
    fclose(out);
    report_free(&report);
    trace_close(report.trace);
    return text;
}

const char *causes_text(void)
{
    enum {
        KEPT_FIELDS = 5
    };
    static char rows[1 << 16];
    const char *text = strchr(report_text("trace", VIEW_CAUSES, TABLE_CSV), '\n') + 1;
    char *end = rows;

    for (int field = 0; *text; text++) {
        if (*text == '\n')
            field = 0;
        if (*text == ',')
            field++;
        if (field < KEPT_FIELDS)
            *end++ = *text;
    }
    *end = '\0';
    return rows;
}
