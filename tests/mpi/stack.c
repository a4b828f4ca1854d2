/* Prints how many bytes of stack the deepest of each kind of call takes. One rank runs it. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define PAINT "\xa5"

enum {
    MANY = 40,
    REPEATS = 20000 /* enough to fill several chunks of the trace */
};

static char stack[256 << 10];
static MPI_Request requests[2 * MANY];
static int in[MANY], out;

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static void nothing_to_wait_for(void)
{
    requests[0] = MPI_REQUEST_NULL;
    for (int i = 0; i < REPEATS; i++)
        MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void swap(void)
{
    for (int i = 0; i < REPEATS; i++)
        MPI_Sendrecv(&out, 1, MPI_INT, 0, i, in, 1, MPI_INT, 0, i, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static void many_requests(void)
{
    for (int i = 0; i < MANY; i++) {
        MPI_Irecv(in + i, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &requests[i]);
        MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[MANY + i]);
    }
    MPI_Waitall(2 * MANY, requests, MPI_STATUSES_IGNORE);
}

static void persistent(void)
{
    MPI_Recv_init(in, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, requests);
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
}

static void collective(void)
{
    int one = 1, zero = 0;

    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Alltoallv(&out, &one, &zero, MPI_INT, in, &one, &zero, MPI_INT, MPI_COMM_WORLD);
}

static void communicator(void)
{
    MPI_Comm made;

    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made);
    MPI_Comm_free(&made);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void measure(const char *name, void (*calls)(void))
{
    ucontext_t outside, inside;

    memset(stack, *PAINT, sizeof stack);
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, calls, 0);
    swapcontext(&outside, &inside);
    printf("%s %zu\n", name, sizeof stack - strspn(stack, PAINT));
}

#define MEASURE(calls) measure(#calls, calls)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MEASURE(nothing_to_wait_for);
    MEASURE(swap);
    MEASURE(many_requests);
    MEASURE(persistent);
    MEASURE(collective);
    MEASURE(communicator);
    return MPI_Finalize();
}
