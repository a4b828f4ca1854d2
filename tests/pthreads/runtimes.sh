#!/bin/bash
# The threads and waits of OpenMP runtimes, MPI libraries and launchers are not the program's.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need gcc clang

# shape TRACE: the threads of each process, and the waits of POSIX threads.
shape() {
    tare report --flat --json "$1" >report.json
    echo "$(find "$1" -name '*.tare' ! -name '*counters*' | wc -l)" \
        "$(tare report "$1" | awk 'NR == 3 { print $4 }')" \
        "$(jq -r '[.regions[] | select(.name | startswith("pthread:")) |
            "\(.name | split(" ")[0]) \(.calls)"] | join(" ")' report.json)"
}

cat >team.c <<'END'
#include <omp.h>
#include "pthreads/sleepers.h"
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t worker;
int main(void)
{
    pthread_mutex_lock(&mutex);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        worker = gettid();
        CHECK(pthread_mutex_lock(&mutex) == 0);
    } else {
        while (!worker)
            sched_yield();
        await_sleep(worker);
        pthread_mutex_unlock(&mutex);
    }
    await_sleep(worker);
}
END
for compiler in gcc clang; do
    build $compiler team -fopenmp -Wl,--as-needed team.c
    OMP_WAIT_POLICY=passive tare record -fo trace -- ./team
    expect "OpenMP of $compiler" '1 2 pthread:mutex 1' "$(shape trace)"
done

cat >ranks.c <<'END'
#include <mpi.h>
#include <pthread.h>
static void *run(void *result) { return result; }
int main(int argc, char **argv)
{
    pthread_t thread;
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    pthread_create(&thread, NULL, run, NULL);
    pthread_join(thread, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
END
compile openmpi ranks ranks.c
tare record -fo trace -- mpirun.openmpi --oversubscribe -n 2 ./ranks </dev/null
expect 'Open MPI' '2 4 pthread:join 2' "$(shape trace)"
compile mpich ranks ranks.c
MPIR_CVAR_ASYNC_PROGRESS=1 tare record -fo trace -- mpirun.mpich -launcher fork -n 2 ./ranks </dev/null
expect 'MPICH' '2 4 pthread:join 2' "$(shape trace)"
