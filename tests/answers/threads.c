/* Programs of two threads with one planted fault, which the argument names. Each prints the ns for
 * which that has kept a thread waiting. */
#include <pthread.h>
#include <string.h>

#include "answers/work.h"

/* A part of it comes before the first parallel region, where no probe has run yet. */
static double serial(void)
{
    double slow = 0;

    for (int step = 0; step < 6; step++) {
        slow += planted_work(100);
#pragma omp parallel num_threads(2)
        usual_work(50);
    }
    return slow;
}

static double uneven(void)
{
    double slow = 0;

    for (int step = 0; step < 12; step++) {
#pragma omp parallel for num_threads(2) schedule(static) reduction(+ : slow)
        for (int i = 0; i < 4; i++) {
            if (i == 3)
                slow += planted_work(60);
            usual_work(20);
        }
    }
    return slow;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_done;

static void *take_turns(void *waited)
{
    while (!is_done) {
        usual_work(1);
        double start = seconds(CLOCK_MONOTONIC);
        pthread_mutex_lock(&mutex);
        *(double *)waited += seconds(CLOCK_MONOTONIC) - start;
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static double contended(void)
{
    pthread_t other;
    double waited = 0;

    pthread_create(&other, NULL, take_turns, &waited);
    for (int step = 0; step < 12; step++) {
        usual_work(40);
        pthread_mutex_lock(&mutex);
        planted_work(50);
        pthread_mutex_unlock(&mutex);
    }
    is_done = 1;
    pthread_join(other, NULL);
    return waited;
}

int main(int argc, char **argv)
{
    double slow;

    (void)argc;
    if (strcmp(argv[1], "serial") == 0)
        slow = serial();
    else if (strcmp(argv[1], "uneven") == 0)
        slow = uneven();
    else
        slow = contended();
    printf("%.0f\n", slow * 1e9);
}
