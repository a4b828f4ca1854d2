/* programs MODE [COUNT]: what the page's tests record. */
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tare.h>
#include <unistd.h>

static void values(long count)
{
    for (int power = 4; power <= 13; power++) {
        TARE_VALUE("residual", pow(10, -power));
        usleep(2000);
    }
    for (long i = 0; i < count; i++)
        TARE_VALUE("queue", i == count / 3 ? 5000 : (double)(1 + i % 3));
    for (int i = 0; i < 3; i++) {
        TARE_VALUE("energy", -4521.1235 + 0.001 * i);
        TARE_VALUE("converged", i == 2 ? 0 : pow(1e-6, i));
        usleep(2000);
    }
    TARE_VALUE("diverged", 1);
    usleep(2000);
    TARE_VALUE("diverged", NAN);
    usleep(2000);
    TARE_VALUE("diverged", INFINITY);
}

/* Four events a round, of uneven lengths and with many names, so that they compress badly. */
static void calls(long rounds)
{
    tare_region_t regions[64];
    unsigned seed = 1;

    for (size_t i = 0; i < sizeof regions / sizeof *regions; i++) {
        char name[16];
        snprintf(name, sizeof name, "kernel %zu", i);
        regions[i] = tare_region(name);
    }
    for (long round = 0; round < rounds; round++) {
        tare_region_t region = regions[rand_r(&seed) % (sizeof regions / sizeof *regions)];
        TARE_BEGIN("step");
        tare_begin(region);
        for (int spins = rand_r(&seed) % 200; spins > 0; spins--)
            rand_r(&seed);
        tare_end(region);
        TARE_END("step");
        for (int spins = rand_r(&seed) % 200; spins > 0; spins--)
            rand_r(&seed);
    }
}

static void recurse(long depth) /* NOLINT(misc-no-recursion) */
{
    TARE_SCOPE("level");
    usleep(10);
    if (depth > 1)
        recurse(depth - 1);
}

static void many_names(long count)
{
    for (long i = 0; i < count; i++) {
        char name[256];
        snprintf(name, sizeof name,
                 "solver::Multigrid<double, std::allocator<double> >::smooth_level_%ld"
                 "(std::vector<double> const&, std::vector<double>&) multigrid.cc:%ld",
                 i, 100 + i);
        for (long call = 0; call <= i % 7; call++) {
            tare_begin(tare_region(name));
            tare_end(tare_region(name));
        }
    }
}

/* Rank 1 is late for a synchronous send between two short calls, and then rank 0 is late. */
static void late(void)
{
    static char data[4096];
    MPI_Request request;
    int rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Irecv(data, 16, MPI_CHAR, 1, 9, MPI_COMM_WORLD, &request);
        MPI_Ssend(data + 16, 2048, MPI_CHAR, 1, 7, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        usleep(100000);
    } else {
        usleep(100000);
        MPI_Recv(data, 2048, MPI_CHAR, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(data, 16, MPI_CHAR, 0, 9, MPI_COMM_WORLD);
    }
    MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
}

/* Three steps, of which the second is not recorded. */
static void paused(bool has_mpi)
{
    if (has_mpi)
        MPI_Init(NULL, NULL);
    for (int step = 0; step < 3; step++) {
        (step == 1 ? tare_pause : tare_resume)();
        TARE_VALUE("step", step);
        for (int half = 0; half < 2; half++) {
            if (has_mpi)
                MPI_Barrier(MPI_COMM_WORLD);
            usleep(30000);
        }
    }
    if (has_mpi)
        MPI_Finalize();
}

static void poll_in_vain(long count)
{
    MPI_Init(NULL, NULL);
    for (int found; count > 0; count--)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Finalize();
}

static void short_teams(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

int main(int argc, char **argv)
{
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

    if (!strcmp(argv[1], "values"))
        values(count);
    else if (!strcmp(argv[1], "calls"))
        calls(count);
    else if (!strcmp(argv[1], "deep"))
        recurse(count);
    else if (!strcmp(argv[1], "names"))
        many_names(count);
    else if (!strcmp(argv[1], "paused"))
        paused(count);
    else if (!strcmp(argv[1], "polls"))
        poll_in_vain(count);
    else if (!strcmp(argv[1], "teams"))
        short_teams(count);
    else
        late();
    return 0;
}
