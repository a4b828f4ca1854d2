#include "adapters/mpi/clocks.h"

#include <unistd.h>

#include "adapters/mpi/requests.h"
#include "base/clock.h"

enum {
    ROUND_TRIPS = 24
};

static MPI_Comm own = MPI_COMM_NULL; /* keeps our messages apart from the program's */
static int rank, size;

/* What a rank that knows its offset tells one that does not. */
struct guide {
    uint64_t clock_domain;
    int64_t offset_ns;
    uint64_t uncertainty_ns;
};

static struct guide meet(struct guide mine, int peer)
{
    struct guide theirs;

    PMPI_Sendrecv(&mine, sizeof mine, MPI_BYTE, peer, 0, &theirs, sizeof theirs, MPI_BYTE, peer, 0,
                  own, MPI_STATUS_IGNORE);
    return theirs;
}

static void serve(struct guide mine, int peer)
{
    if (meet(mine, peer).clock_domain == mine.clock_domain)
        return;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        PMPI_Recv(NULL, 0, MPI_BYTE, peer, 0, own, MPI_STATUS_IGNORE);
        uint64_t now = clock_ns(CLOCK_MONOTONIC_RAW);
        PMPI_Send(&now, 1, MPI_UINT64_T, peer, 0, own);
    }
}

/* The peer read its clock within the quickest round trip, so the middle is off by half of that at
 * most. */
static struct guide ask(struct guide mine, int peer)
{
    struct guide theirs = meet(mine, peer);
    uint64_t quickest = UINT64_MAX, answer;

    if (theirs.clock_domain == mine.clock_domain)
        return theirs;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        uint64_t before = clock_ns(CLOCK_MONOTONIC_RAW);
        PMPI_Send(NULL, 0, MPI_BYTE, peer, 0, own);
        PMPI_Recv(&answer, 1, MPI_UINT64_T, peer, 0, own, MPI_STATUS_IGNORE);
        uint64_t elapsed = clock_ns(CLOCK_MONOTONIC_RAW) - before;
        if (elapsed >= quickest)
            continue;
        quickest = elapsed;
        mine.offset_ns = theirs.offset_ns + (int64_t)(answer - (before + elapsed / 2));
        mine.uncertainty_ns = theirs.uncertainty_ns + (elapsed + 1) / 2;
    }
    return mine;
}

/* Down a binomial tree: each round doubles the ranks that know their offset. */
static void measure_clock(void)
{
    struct trace_header *header = tare_trace_header();
    struct guide mine = {.clock_domain = header ? header->clock_domain : 0};
    uint64_t measured = clock_ns(CLOCK_MONOTONIC_RAW);

    for (int step = 1 << 30; step; step /= 2) {
        if (rank % step || step >= size)
            continue;
        if (rank / step % 2) {
            mine = ask(mine, rank - step);
            measured = clock_ns(CLOCK_MONOTONIC_RAW);
        } else if (step < size - rank) {
            serve(mine, rank + step);
        }
    }
    if (header && header->sync_count < 2) {
        header->syncs[header->sync_count] =
            (struct trace_sync){measured, mine.offset_ns, mine.uncertainty_ns};
        header->sync_count++;
    }
}

/* By the variable and not by the file, since every rank must take part if any does. */
void job_start(struct call *call)
{
    const char *folder = secure_getenv("TARE_TRACE");
    struct trace_header *header = tare_trace_header();
    uint64_t job = clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    int threading;

    if (!folder || !*folder || PMPI_Comm_dup(MPI_COMM_WORLD, &own) != MPI_SUCCESS)
        return;
    PMPI_Comm_rank(own, &rank);
    PMPI_Comm_size(own, &size);
    PMPI_Query_thread(&threading);
    threads_share_mpi = threading == MPI_THREAD_MULTIPLE;
    if (header) {
        header->rank = rank;
        header->ranks = size;
    }
    PMPI_Bcast(&job, 1, MPI_UINT64_T, 0, own);
    measure_clock();
    if (header)
        communicators_start(job);
    call->end = tare_now();
    start_collective(call, world, COLLECTIVE_INIT, FLOW_ALL_TO_ALL, TRACE_MPI_ANY, 0, 0, NULL);
}

void job_finish(void)
{
    if (own == MPI_COMM_NULL)
        return;
    measure_clock();
    PMPI_Comm_free(&own);
}

void job_finished(struct call *call)
{
    start_collective(call, world, COLLECTIVE_FINALIZE, FLOW_ALL_TO_ALL, TRACE_MPI_ANY, 0, 0, NULL);
}
