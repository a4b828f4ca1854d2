/* polls CASE [2s]: rank 0 polls for a message that rank 1 sends late, and prints how often. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <tare.h>
#include <unistd.h>

enum {
    LATE_US = 600000,
    QUERIES = 3
};

static int query(void *state, MPI_Status *status)
{
    TARE_SCOPE("query");
    (void)state;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int succeed(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    (void)is_complete;
    return succeed(state);
}

/* A test that runs a region of the program's. */
static void test_with_callback(void)
{
    for (int i = 0, done; i < QUERIES; i++) {
        MPI_Request request;
        MPI_Status status;
        MPI_Grequest_start(query, succeed, cancel, NULL, &request);
        MPI_Grequest_complete(request);
        MPI_Test(&request, &done, &status);
    }
}

static void probe_from_many_places(void)
{
    int found;

#pragma GCC unroll 9
    for (int tag = 1; tag <= 9; tag++)
        MPI_Iprobe(1, tag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static long poll(const char *how)
{
    int data, done = 0, found = 0;
    long calls = 0;
    MPI_Request request;

    if (strcmp(how, "probe") == 0) {
        for (; !found; calls++)
            MPI_Iprobe(1, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Recv(&data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return calls;
    }
    MPI_Irecv(&data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    for (; !done; calls++) {
        if (strcmp(how, "both") == 0)
            MPI_Iprobe(1, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        if (strcmp(how, "many") == 0)
            probe_from_many_places();
        if (strcmp(how, "overlap") == 0)
            usleep(5000);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    return calls; /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): the test has completed it */
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "callback") == 0) {
        test_with_callback();
    } else if (rank == 0) {
        printf("%ld\n", poll(argv[1]));
    } else {
        usleep(argc > 2 ? 2000000 : LATE_US);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
