/* Each rank sends 54 messages of 512 bytes in all to its right neighbour, by every kind of call. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <tare.h>

static int rank, size, left, right, out[4], in[64];

#define TO_RIGHT(tag) out, 2, MPI_INT, right, tag, MPI_COMM_WORLD
#define FROM_LEFT(tag) in, 4, MPI_INT, left, tag, MPI_COMM_WORLD

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static void wait_families(void)
{
    MPI_Request requests[40];
    int index, flag, count, indexes[2];

    for (int i = 0; i < 20; i++) {
        MPI_Irecv(in + 2 * i, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                  &requests[i]);
        MPI_Isend(TO_RIGHT(i), &requests[20 + i]);
    }
    MPI_Waitall(40, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int way = 0; way < 5; way++) {
        MPI_Irecv(FROM_LEFT(1), &requests[0]);
        MPI_Issend(TO_RIGHT(1), &requests[1]);
        while (requests[0] != MPI_REQUEST_NULL || requests[1] != MPI_REQUEST_NULL) {
            if (way == 0)
                MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
            else if (way == 1)
                MPI_Waitsome(2, requests, &count, indexes, MPI_STATUSES_IGNORE);
            else if (way == 2)
                MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
            else if (way == 3)
                MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE);
            else
                MPI_Test(&requests[requests[0] == MPI_REQUEST_NULL], &flag, MPI_STATUS_IGNORE);
        }
    }
    MPI_Recv_init(FROM_LEFT(2), &requests[0]);
    MPI_Send_init(TO_RIGHT(2), &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE); /* inactive */
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Irecv(FROM_LEFT(99), &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void probes_and_swaps(void)
{
    MPI_Message message;
    MPI_Status status;

    MPI_Send(TO_RIGHT(3));
    MPI_Probe(MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(FROM_LEFT(3), &status);
    if (status.MPI_SOURCE != left || in[0] != left)
        abort();
    MPI_Send(TO_RIGHT(4));
    MPI_Mprobe(left, 4, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 4, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 2, MPI_INT, right, 5, FROM_LEFT(5), MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 2, MPI_INT, right, 5, left, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 2, MPI_INT, MPI_PROC_NULL, 5, in, 2, MPI_INT, MPI_PROC_NULL, 5,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void communicators(void)
{
    MPI_Comm reversed, half, across;
    MPI_Request request;

    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Sendrecv(out, 2, MPI_INT, size - 1 - right, 0, in, 2, MPI_INT, MPI_ANY_SOURCE, 0, reversed,
                 MPI_STATUS_IGNORE);
    MPI_Gather(rank == size - 1 ? MPI_IN_PLACE : out, 1,
               rank == size - 1 ? MPI_DATATYPE_NULL : MPI_INT, in, 1,
               rank == size - 1 ? MPI_INT : MPI_DATATYPE_NULL, 0, reversed);
    MPI_Ibcast(in, 1, MPI_INT, 1, reversed, &request);
    MPI_Comm_free(&reversed);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &across);
    MPI_Sendrecv(out, 2, MPI_INT, right / 2, 0, in, 2, MPI_INT, left / 2, 0, across,
                 MPI_STATUS_IGNORE);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, across);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void *exchange(void *tag)
{
    int own[4] = {0};

    for (int i = 0; i < 10; i++)
        MPI_Sendrecv_replace(own, 3, MPI_INT, right, *(int *)tag, left, *(int *)tag, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    return NULL;
}

/* With an argument, rank 0 is paused for a while. The number of ranks is even. */
int main(int argc, char **argv)
{
    pthread_t thread;
    int provided;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    out[0] = rank;
    wait_families();
    probes_and_swaps();
    communicators();
    pthread_create(&thread, NULL, exchange, &(int){6});
    exchange(&(int){7});
    pthread_join(thread, NULL);
    if (argc > 1) {
        if (!rank)
            tare_pause();
        exchange(&(int){7});
        tare_resume();
        exchange(&(int){7});
    }
    MPI_Finalize();
    TARE_SCOPE("after");
    return 0;
}
