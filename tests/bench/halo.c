/* halo DIR RANKS MESSAGES [unmeasured | scattered]: writes the trace of a job that was never run.
 * In each step a rank computes, exchanges a message with each of four neighbours, and joins an
 * MPI_Allreduce. A node has 100 ranks and a clock of its own, whose offset is in the trace unless
 * it is unmeasured. If they are scattered, it has one, and each step has other neighbours. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/mpi.h"
#include "support/traces.h"

enum {
    NEIGHBOURS = 4,
    RANKS_PER_NODE = 100,
    STEP_NS = 100000,
    BYTES = 2048,
    WORLD = 1
};

enum name {
    STEP = 1,
    COMPUTE,
    IRECV,
    ISEND,
    WAITALL,
    ALLREDUCE
};

struct rank {
    struct tare_stream *stream;
    int number, ranks, distances[NEIGHBOURS];
    uint32_t requests;
    unsigned seed;
};

#define PUT(rank, time, type, flags, ...)                                                          \
    tare_stream_put((rank)->stream, time, type, flags, &(__VA_ARGS__), sizeof(__VA_ARGS__))

static struct trace_message message_of(const struct rank *rank, int neighbour, bool sends)
{
    int distance = sends ? rank->distances[neighbour] : rank->ranks - rank->distances[neighbour];

    return (struct trace_message){rank->requests + NEIGHBOURS * sends + neighbour,
                                  {WORLD, (rank->number + distance) % rank->ranks, neighbour},
                                  BYTES};
}

static uint64_t start_messages(struct rank *rank, uint64_t now)
{
    for (int i = 0; i < 2 * NEIGHBOURS; i++) {
        bool sends = i >= NEIGHBOURS;
        tare_stream_begin(rank->stream, now += 100, sends ? ISEND : IRECV);
        PUT(rank, now, sends ? TRACE_MPI_SEND : TRACE_MPI_POST, 0,
            *(struct trace_message[]){message_of(rank, i % NEIGHBOURS, sends)});
        tare_stream_end(rank->stream, now += 250, 0);
    }
    return now;
}

static void end_messages(struct rank *rank, uint64_t now)
{
    for (int i = 0; i < NEIGHBOURS; i++)
        PUT(rank, now, TRACE_MPI_RECEIVE, 0, *(struct trace_message[]){message_of(rank, i, false)});
    for (int i = 0; i < NEIGHBOURS; i++)
        PUT(rank, now, TRACE_MPI_DONE, 0, (uint32_t){message_of(rank, i, true).request});
    rank->requests += 2 * NEIGHBOURS;
}

static void put_step(struct rank *rank, uint32_t step, uint64_t start)
{
    uint64_t now = start + STEP_NS * 4 / 10 + rand_r(&rank->seed) % (STEP_NS / 5),
             exchanged = start + STEP_NS * 66 / 100, reduced = start + STEP_NS * 9 / 10;
    struct trace_collective sum = {step,
                                   {WORLD, rank->number, rank->ranks},
                                   TRACE_MPI_ANY,
                                   COLLECTIVE_ALLREDUCE,
                                   FLOW_ALL_TO_ALL,
                                   8,
                                   8};

    tare_stream_begin(rank->stream, start, STEP);
    tare_stream_begin(rank->stream, start + 100, COMPUTE);
    tare_stream_end(rank->stream, now, 0);
    tare_stream_begin(rank->stream, start_messages(rank, now) + 100, WAITALL);
    end_messages(rank, exchanged);
    tare_stream_end(rank->stream, exchanged, 0);
    tare_stream_begin(rank->stream, now = exchanged + 100 + rand_r(&rank->seed) % 1000, ALLREDUCE);
    PUT(rank, now, TRACE_MPI_COLLECTIVE, REQUEST_BLOCKING | REQUEST_WHOLE, sum);
    tare_stream_end(rank->stream, reduced, 0);
    tare_stream_end(rank->stream, reduced + 100, 0);
}

static void write_rank(const char *folder, int number, int ranks, uint32_t steps,
                       const char *variant)
{
    static const char *const names[] = {"step",      "compute",     "MPI_Irecv",
                                        "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"};
    bool is_measured = !variant, is_scattered = variant && strcmp(variant, "scattered") == 0;
    int node = is_scattered ? number : number / RANKS_PER_NODE, row = (int)ceil(sqrt(ranks));
    uint64_t start = (node + 1) * UINT64_C(1000000000);
    struct trace_header header = {.rank = number,
                                  .ranks = ranks,
                                  .clock_domain = node + 1,
                                  .realtime_ns = start,
                                  .first = {start, start},
                                  .sync_count = is_measured,
                                  .syncs = {{start, node * -INT64_C(1000000000), node ? 500 : 0}}};

    snprintf(header.host, sizeof header.host, "node%d", node);
    struct test_process *process = test_process_open(folder, header);
    struct rank rank = {
        test_stream(process, 0), number, ranks, {1, ranks - 1, row, ranks - row}, .seed = number};
    for (int id = STEP; id <= ALLREDUCE; id++)
        test_define(process, names[id - STEP], id < IRECV ? KIND_USER : KIND_MPI, 0, "");
    PUT(&rank, start, TRACE_COST, 0, (struct trace_cost){20000, 30000, 10000});
    for (uint32_t step = 0; step < steps; step++) {
        for (int i = 0; is_scattered && i < NEIGHBOURS; i++)
            rank.distances[i] = 1 + (int)(NEIGHBOURS * step + i) % (ranks - 1);
        put_step(&rank, step, start + (uint64_t)step * STEP_NS);
    }
    test_process_close(process, start + (uint64_t)steps * STEP_NS);
}

int main(int argc, char **argv)
{
    int ranks = (int)strtol(argv[2], NULL, 10);

    for (int rank = 0; rank < ranks; rank++)
        write_rank(argv[1], rank, ranks, (uint32_t)(strtod(argv[3], NULL) / NEIGHBOURS / ranks),
                   argc > 4 ? argv[4] : NULL);
    return 0;
}
