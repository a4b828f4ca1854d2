/* Constructs that are easy to change or to misread. The argument picks one. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MS = 1000
};

static void falling_loop(void)
{
    volatile size_t count = 100;
    size_t sum = 0;

#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (size_t i = count; i > 0; i--)
        sum += i;
    printf("%zu\n", sum);
}

static void task_data(void)
{
    _Alignas(256) int cells[40] = {[39] = 7};
    long sum = 0;

#pragma omp parallel
#pragma omp single
    {
        for (int i = 0; i < 10; i++) {
#pragma omp task firstprivate(cells) if (i % 2)
#pragma omp atomic
            sum += cells[39] + i;
        }
#pragma omp taskwait
#pragma omp taskloop num_tasks(5) reduction(+ : sum) firstprivate(cells)
        for (int i = 0; i < 100; i++)
            sum += i + cells[39];
    }
    printf("%ld\n", sum);
}

static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel /* outer */
#pragma omp parallel
    usleep(50 * MS);
}

static void league(void)
{
#pragma omp teams num_teams(2)
    usleep(50 * MS);
}

static void barrier(void)
{
#pragma omp barrier
}

/* On the host, a target region is a team of its own, of which the adapter is not told. */
static void barrier_in_target(void)
{
#pragma omp parallel
    {
#pragma omp target
        barrier();
    }
}

static void dependence(void)
{
    _Atomic int started = 0;

#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : started) shared(started)
        {
            started = 1;
            usleep(500 * MS);
        }
        while (!started)
            usleep(100);
#pragma omp taskwait depend(in : started)
    }
}

/* With more than 64 tasks a thread, libgomp runs a new one at once. */
static void full_queue(void)
{
    _Atomic int started = 0;

#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : started) shared(started)
        {
            started = 1;
            usleep(500 * MS);
        }
        while (!started)
            usleep(100);
        for (int i = 0; i < 200; i++) {
#pragma omp task shared(started)
            started++;
        }
#pragma omp task depend(in : started) shared(started)
        started++;
    }
}

static void teams_of_one(void)
{
#pragma omp parallel
    if (omp_get_thread_num() == 0)
        usleep(500 * MS);
    for (int i = 0; i < 3000; i++) {
#pragma omp parallel if (0)
        getpid();
    }
}

static void doacross(void)
{
#pragma omp parallel for ordered(1) schedule(static, 1)
    for (int i = 0; i < 10; i++) {
#pragma omp ordered depend(sink : i - 1)
        usleep(20 * MS);
#pragma omp ordered depend(source)
    }
}

static void detached(void)
{
    _Atomic int has_run = 0;

#pragma omp parallel
#pragma omp single
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) shared(has_run)
        has_run = 1;
        while (!has_run)
            usleep(100);
        usleep(100 * MS);
        omp_fulfill_event(event);
#pragma omp taskwait
    }
}

static void taskloop(void)
{
#pragma omp parallel
#pragma omp single
#pragma omp taskloop num_tasks(100) /* parts */
    for (int i = 0; i < 100; i++)
        usleep(100);
}

static void untied(void)
{
    static _Atomic int count;

    for (int round = 0; round < 50; round++) {
#pragma omp parallel
#pragma omp single
        for (int i = 0; i < 2000; i++) {
#pragma omp task untied
            count++;
            if (i % 4 == 0) {
#pragma omp taskwait
            }
        }
    }
}

static void cancelled(void)
{
    for (int round = 0; round < 10; round++) {
#pragma omp parallel
        {
            if (omp_get_thread_num()) {
#pragma omp cancel parallel
            }
#pragma omp barrier
            puts("not cancelled");
        }
    }
}

static void shrinking(void)
{
    for (int threads = 4; threads > 0; threads--) {
#pragma omp parallel num_threads(threads)
        usleep(MS);
    }
    if (fork() == 0)
        exit(0);
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"falling_loop", falling_loop},
                 {"task_data", task_data},
                 {"nested", nested},
                 {"league", league},
                 {"barrier_in_target", barrier_in_target},
                 {"dependence", dependence},
                 {"full_queue", full_queue},
                 {"teams_of_one", teams_of_one},
                 {"doacross", doacross},
                 {"detached", detached},
                 {"taskloop", taskloop},
                 {"untied", untied},
                 {"cancelled", cancelled},
                 {"shrinking", shrinking}};

    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
