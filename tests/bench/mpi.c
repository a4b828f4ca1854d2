/* What wrapping adds to an MPI call, on one rank that sends to itself. Run it under tare record. */
#include <dlfcn.h>
#include <mpi.h>

#include "bench/floor.h"

enum {
    REPEATS = 10000
};

#define FROM(library, function) ((__typeof__(function) *)dlsym(library, #function))

static double blocking(void *library)
{
    __auto_type send = FROM(library, MPI_Send);
    __auto_type receive = FROM(library, MPI_Recv);
    double start = bench_now(), data = 0;

    for (int i = 0; i < REPEATS; i++) {
        send(&data, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        receive(&data, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return (bench_now() - start) / REPEATS / 2;
}

static double immediate(void *library)
{
    __auto_type send = FROM(library, MPI_Isend);
    __auto_type receive = FROM(library, MPI_Irecv);
    __auto_type wait = FROM(library, MPI_Waitall);
    double start = bench_now(), data[2] = {0};
    MPI_Request requests[2];

    for (int i = 0; i < REPEATS; i++) {
        receive(data, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, requests);
        send(data + 1, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, requests + 1);
        wait(2, requests, MPI_STATUSES_IGNORE);
    }
    return (bench_now() - start) / REPEATS / 3;
}

static double collective(void *library)
{
    __auto_type reduce = FROM(library, MPI_Allreduce);
    double start = bench_now(), data[2] = {0};

    for (int i = 0; i < REPEATS; i++)
        reduce(data, data + 1, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return (bench_now() - start) / REPEATS;
}

static double clock_reads(void *unused)
{
    (void)unused;
    return two_clock_reads(REPEATS);
}

static void compare(const char *title, double (*run)(void *), void *bare)
{
    struct contender contenders[] = {
        {.name = "MPI alone (the floor)", .run = run, .argument = bare},
        {.name = "traced", .run = run, .argument = RTLD_DEFAULT},
        {.name = "two clock reads", .run = clock_reads}};

    bench_run(title, "ns a call", contenders, 3, 101);
    bench_at_most("what wrapping adds / two clock reads",
                  (bench_median(&contenders[1]) - bench_median(&contenders[0])) /
                      bench_median(&contenders[2]),
                  3);
}

int main(int argc, char **argv)
{
    Dl_info library;

    MPI_Init(&argc, &argv);
    dladdr(dlsym(RTLD_NEXT, "MPI_Comm_rank"), &library);
    void *bare = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    compare("MPI_Send and MPI_Recv", blocking, bare);
    compare("MPI_Irecv, MPI_Isend and MPI_Waitall", immediate, bare);
    compare("MPI_Allreduce", collective, bare);
    MPI_Finalize();
    return bench_status();
}
