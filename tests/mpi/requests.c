/* Two ranks run the case that the argument names. Rank 0 then sends one more message with the same
 * envelope, which is left over if the trace has lost an end of an earlier one. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tare.h>
#include <unistd.h>

#define TO_1(count) data, count, MPI_BYTE, 1, 0, MPI_COMM_WORLD
#define FROM_0(count) data, count, MPI_BYTE, 0, 0, MPI_COMM_WORLD
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static char data[1 << 20];
static int rank;
static MPI_Request request;

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static int wait(void)
{
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void truncated(void)
{
    if (rank == 0) {
        for (int i = 0; i < 3; i++)
            MPI_Send(TO_1(10));
        return;
    }
    REQUIRE(MPI_Recv(FROM_0(5), MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MPI_Irecv(FROM_0(5), &request);
    REQUIRE(wait() != MPI_SUCCESS);
    MPI_Irecv(FROM_0(5), &request);
    REQUIRE(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
}

static void refused(void)
{
    MPI_Status status = {.MPI_SOURCE = 0};

    if (rank == 0) {
        REQUIRE(MPI_Send(TO_1(-1)) != MPI_SUCCESS);
        REQUIRE(MPI_Isend(TO_1(-1), &request) != MPI_SUCCESS);
    } else {
        REQUIRE(MPI_Recv(FROM_0(-1), &status) != MPI_SUCCESS && status.MPI_SOURCE == 0);
        REQUIRE(MPI_Irecv(FROM_0(-1), &request) != MPI_SUCCESS);
    }
}

/* MPICH fails it on rank 1 alone, after both have taken part. */
static void mismatched(void)
{
    MPI_Bcast(data, 1 + rank, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void freed(void)
{
    for (int wild = 0; wild < 2; wild++) {
        if (rank == 0)
            MPI_Isend(TO_1(10), &request);
        else
            MPI_Irecv(data + 100, 10, MPI_BYTE, wild ? MPI_ANY_SOURCE : 0, wild ? MPI_ANY_TAG : 0,
                      MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    }
}

static void cancelled(void)
{
    if (rank == 1) {
        MPI_Irecv(FROM_0(10), &request);
        MPI_Cancel(&request);
        wait();
        MPI_Irecv(FROM_0(10), &request);
        MPI_Cancel(&request);
        MPI_Request_free(&request);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Ssend(TO_1(10));
    else
        MPI_Irecv(FROM_0(10), &request);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        MPI_Cancel(&request); /* too late */
        wait();
    }
}

/* The sends are all still in the buffer at the barrier. */
static void buffered(void)
{
    static char buffer[sizeof data];

    if (rank == 0) {
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Bsend_init(TO_1(100000), &request);
        for (int i = 0; i < 5; i++) {
            MPI_Start(&request);
            wait();
        }
        MPI_Request_free(&request);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; rank == 1 && i < 5; i++)
        MPI_Recv(FROM_0(100000), MPI_STATUS_IGNORE);
}

enum {
    THREADS = 4,
    IN_FLIGHT = 500
};

static void *talk_to_self(void *tag)
{
    MPI_Request requests[2 * IN_FLIGHT];

    for (int i = 0; i < IN_FLIGHT; i++) {
        MPI_Irecv(NULL, 0, MPI_BYTE, rank, (long)tag, MPI_COMM_WORLD, &requests[i]);
        MPI_Isend(NULL, 0, MPI_BYTE, rank, (long)tag, MPI_COMM_WORLD, &requests[IN_FLIGHT + i]);
    }
    MPI_Waitall(2 * IN_FLIGHT, requests, MPI_STATUSES_IGNORE);
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];

    for (long i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, talk_to_self, (void *)(i + 1));
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

struct exchange {
    MPI_Comm comm;
    MPI_Datatype type;
};

static void *ask_and_wait(void *argument)
{
    const struct exchange *with = argument;

    MPI_Sendrecv(data, 1, with->type, 1, 0, data + 8, 1, MPI_BYTE, 1, 0, with->comm,
                 MPI_STATUS_IGNORE);
    return NULL;
}

static void threads_free_handles(void)
{
    struct exchange with, copy;
    pthread_t thread;

    MPI_Comm_dup(MPI_COMM_WORLD, &with.comm);
    MPI_Type_contiguous(8, MPI_BYTE, &with.type);
    MPI_Type_commit(&with.type);
    copy = with;
    if (rank == 0)
        pthread_create(&thread, NULL, ask_and_wait, &copy);
    else
        MPI_Recv(data, 8, MPI_BYTE, 0, 0, with.comm, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD); /* the thread's call has begun */
    MPI_Type_free(&with.type);
    if (rank == 0)
        MPI_Comm_free(&with.comm);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        pthread_join(thread, NULL);
    } else {
        MPI_Send(data, 1, MPI_BYTE, 0, 0, with.comm);
        MPI_Comm_free(&with.comm);
    }
}

static void late_for_group(void)
{
    MPI_Group everyone;
    MPI_Comm made;

    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    if (rank == 1)
        sleep(1);
    MPI_Comm_create_group(MPI_COMM_WORLD, everyone, 0, &made);
    MPI_Comm_free(&made);
    MPI_Group_free(&everyone);
}

/* For three ranks. The one that is no leader gives another tag. */
static void other_tag(void)
{
    MPI_Comm own, both;

    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &own);
    MPI_Intercomm_create(own, 0, MPI_COMM_WORLD, rank == 0, rank == 2 ? 0 : 7, &both);
    if (rank == 2)
        MPI_Send(data, 2, MPI_BYTE, 0, 0, both);
    if (rank == 0)
        MPI_Recv(data, 2, MPI_BYTE, 1, 0, both, MPI_STATUS_IGNORE);
    MPI_Comm_free(&both);
    MPI_Comm_free(&own);
}

static void files(void)
{
    MPI_Datatype every_other;
    MPI_File file;

    MPI_File_open(MPI_COMM_WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_Type_vector(1000, 1, 2, MPI_BYTE, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File_set_view(file, rank, MPI_BYTE, every_other, "native", MPI_INFO_NULL);
    MPI_File_iwrite_all(file, data, 1000, MPI_BYTE, &request);
    wait();
    MPI_File_close(&file);
    MPI_Type_free(&every_other);
}

#if MPI_VERSION >= 4
static void large(void)
{
    MPI_Count counts[] = {1, 1};
    MPI_Aint places[] = {0, 1};

    if (rank == 0) {
        MPI_Send(TO_1(10));
        MPI_Isend_c(TO_1(10), &request);
        wait();
    } else {
        MPI_Recv_c(FROM_0(10), MPI_STATUS_IGNORE);
        MPI_Recv(FROM_0(10), MPI_STATUS_IGNORE);
    }
    MPI_Allgatherv_c(data, 1, MPI_BYTE, data + 1, counts, places, MPI_BYTE, MPI_COMM_WORLD);
}

static void both_ways(void)
{
    MPI_Isendrecv(data + 100, 10, MPI_BYTE, !rank, 0, data, 10, MPI_BYTE, MPI_ANY_SOURCE, 0,
                  MPI_COMM_WORLD, &request);
    wait();
    MPI_Isendrecv_replace(data, 10, MPI_BYTE, !rank, 0, !rank, 0, MPI_COMM_WORLD, &request);
    wait();
}

static void partitioned(void)
{
    if (rank == 0)
        MPI_Psend_init(data, 2, 5, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 1, 10, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        for (int part = 0; rank == 0 && part < 2; part++)
            MPI_Pready(part, request);
        wait();
    }
    MPI_Request_free(&request);
}

/* Unlike other collectives, these may be started in any order. The pause makes the report count
 * them. */
static void persistent_collectives(void)
{
    MPI_Request both[2];

    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &both[0]);
    MPI_Bcast_init(data, 1, MPI_BYTE, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &both[1]);
    for (int i = 0; i < 3; i++) {
        if (rank == 1 && i == 2)
            tare_pause();
        MPI_Start(&both[rank]);
        MPI_Start(&both[!rank]);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    }
    tare_resume();
    MPI_Request_free(&both[0]);
    MPI_Request_free(&both[1]);
}

/* The ranks first use the two in different orders. */
static void duplicates(void)
{
    MPI_Comm copies[2];
    MPI_Request both[2];

    for (int i = 0; i < 2; i++)
        MPI_Comm_idup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &copies[i], &both[i]);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2; i++)
        if (rank == 0)
            MPI_Isend(data, 10, MPI_BYTE, 1, i, copies[i], &both[i]);
        else
            MPI_Irecv(data + 10 * i, 10, MPI_BYTE, 0, !i, copies[!i], &both[i]);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
}

/* In place of MPI_Init. */
static int session(void)
{
    MPI_Session session;
    MPI_Group everyone;
    MPI_Comm comm;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
    MPI_Comm_create_from_group(everyone, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Sendrecv_replace(data, 10, MPI_BYTE, !rank, 0, !rank, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Group_free(&everyone);
    return MPI_Session_finalize(&session);
}
#endif
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

#define RUN_IF_NAMED(function) (strcmp(argv[1], #function) == 0 ? function() : (void)0)

int main(int argc, char **argv)
{
    int provided;

#if MPI_VERSION >= 4
    if (strcmp(argv[1], "session") == 0)
        return session();
#endif
    /* With threads, Open MPI's MPI_Waitall never returns from a request that has failed. */
    MPI_Init_thread(&argc, &argv,
                    strstr(argv[1], "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    RUN_IF_NAMED(truncated);
    RUN_IF_NAMED(refused);
    RUN_IF_NAMED(mismatched);
    RUN_IF_NAMED(freed);
    RUN_IF_NAMED(cancelled);
    RUN_IF_NAMED(buffered);
    RUN_IF_NAMED(threads);
    RUN_IF_NAMED(threads_free_handles);
    RUN_IF_NAMED(late_for_group);
    RUN_IF_NAMED(other_tag);
    RUN_IF_NAMED(files);
#if MPI_VERSION >= 4
    RUN_IF_NAMED(large);
    RUN_IF_NAMED(both_ways);
    RUN_IF_NAMED(partitioned);
    RUN_IF_NAMED(persistent_collectives);
    RUN_IF_NAMED(duplicates);
#endif
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Ssend(TO_1(1));
    if (rank == 1)
        MPI_Recv(FROM_0(1), MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
