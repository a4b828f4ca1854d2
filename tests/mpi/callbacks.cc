// The program's own code runs inside calls of MPI: it leaves some of them without a return, and
// sends a message from MPI_Finalize.
#include <csetjmp>
#include <cstdio>
#include <mpi.h>

static std::jmp_buf landing;

static void jump(MPI_Comm *, int *, ...)
{
    std::longjmp(landing, 1);
}

static void raise(MPI_Comm *, int *error, ...)
{
    throw *error;
}

static void on_error(MPI_Comm_errhandler_function *function)
{
    MPI_Errhandler handler;

    MPI_Comm_create_errhandler(function, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
}

static int take_leave(MPI_Comm, int, void *, void *)
{
    return MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

// Of three messages, the first two are too long for their receives.
static void receive()
{
    static char data[2];

    on_error(jump);
    if (!setjmp(landing))
        MPI_Recv(data, 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        std::puts("jumped");
    on_error(raise);
    try {
        MPI_Recv(data, 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } catch (int) {
        std::puts("caught");
    }
    MPI_Recv(data, 2, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, key;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        for (int i = 0; i < 3; i++)
            MPI_Send("a", 2, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        receive();
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, take_leave, &key, nullptr);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
    }
    return MPI_Finalize();
}
