/* waits CASE [BYTES]: one rank is late in each round. Each rank writes into times.RANK when it has
 * made its calls, by the node's clock, since any message about that would be traced too. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tare.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 10,
    LATE_RANK = 1,
    DELAY_US = 20000
};

static int rank, bytes;
static char *out, *in;

static long long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void exchange(bool polls)
{
    MPI_Request requests[2];
    int done = 0;

    MPI_Irecv(in, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
    while (polls && !done)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void communicate(const char *how)
{
    int sum;

    if (strcmp(how, "sendrecv") == 0)
        MPI_Sendrecv(out, bytes, MPI_BYTE, !rank, 0, in, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    else if (strcmp(how, "ssend") == 0 && rank == LATE_RANK)
        MPI_Recv(in, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (strcmp(how, "ssend") == 0)
        MPI_Ssend(out, bytes, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD);
    else if (strcmp(how, "scan") == 0)
        MPI_Scan(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    else
        exchange(strcmp(how, "testall") == 0);
}

static void write_times(const long long *times)
{
    char path[32];

    snprintf(path, sizeof path, "times.%d", rank);
    FILE *file = fopen(path, "w");
    for (int round = 0; file && round < ROUNDS; round++)
        fprintf(file, "%lld\n", times[round]);
    if (file)
        fclose(file);
}

int main(int argc, char **argv)
{
    long long times[ROUNDS] = {0};
    bool only_ends = strcmp(argv[1], "ends") == 0;
    bool pauses = strcmp(argv[1], "pause") == 0;

    if (only_ends && mkdir("first", 0755) == 0)
        usleep(10 * DELAY_US);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bytes = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 8;
    out = calloc(2, bytes);
    in = out + bytes;
    for (int round = 0; round < ROUNDS; round++) {
        if (pauses && round == ROUNDS / 2)
            tare_pause();
        if (pauses && round == ROUNDS - 1)
            tare_resume();
        if (rank == LATE_RANK)
            usleep(DELAY_US);
        times[round] = now();
        if (!only_ends)
            communicate(argv[1]);
    }
    MPI_Finalize();
    write_times(times);
    free(out);
    return 0;
}
