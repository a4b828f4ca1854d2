/* sampled CASE COUNT: more OpenMP detail than any budget allows, in known numbers. */
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tare.h>

static long count;
static volatile long sink;

static void *teams(void *unused)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp for schedule(dynamic)
            for (int part = 0; part < 2; part++) {
                TARE_SCOPE("part");
            }
#pragma omp critical
            sink++;
        }
    }
    return unused;
}

static void nested(void)
{
    omp_set_max_active_levels(2);
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(1)
        {
            sink++;
#pragma omp parallel num_threads(1)
            sink++;
        }
    }
}

static void barriers(void)
{
#pragma omp parallel num_threads(2)
    for (long i = 0; i < count; i++) {
        TARE_SCOPE("phase");
#pragma omp barrier
    }
}

/* The second team finds the first's cycle of slices under way. */
static void unlike_teams(void)
{
    barriers();
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 300; i++) {
#pragma omp barrier
    }
}

/* libgomp ends and starts threads whenever a team shrinks and grows. */
static void changing_teams(void)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(i % 2 ? 2 : 4)
        {
            TARE_SCOPE("part");
        }
    }
}

static void teams_after_a_pause(void)
{
    tare_pause();
    teams(NULL);
    tare_resume();
    count = 50;
    teams(NULL);
}

static void tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (long i = 0; i < count; i++) {
#pragma omp task
        __asm__ volatile("");
    }
}

int main(int argc, char **argv)
{
    pthread_t second_master;

    if (argc != 3)
        return 2;
    count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "nested") == 0)
        nested();
    else if (strcmp(argv[1], "barriers") == 0)
        barriers();
    else if (strcmp(argv[1], "unlike") == 0)
        unlike_teams();
    else if (strcmp(argv[1], "changing") == 0)
        changing_teams();
    else if (strcmp(argv[1], "paused") == 0)
        teams_after_a_pause();
    else if (strcmp(argv[1], "tasks") == 0)
        tasks();
    else
        teams(NULL);
    return strcmp(argv[1], "masters") == 0 &&
           (pthread_create(&second_master, NULL, teams, NULL) || pthread_join(second_master, NULL));
}
