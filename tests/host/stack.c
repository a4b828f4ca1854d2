/* Prints the most stack that any probe takes, on a new thread and with every kind of rare work. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tare.h>

enum {
    SIZE = 1 << 20,
    PAINT = 0xa5
};

static _Alignas(4096) unsigned char stack[SIZE];
static char names[300][8];
static omp_lock_t lock;

static void run_probes(void)
{
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        tare_begin(tare_region(names[i]));
    for (int i = 0; i < 200000; i++) {
        TARE_SCOPE("many");
        TARE_MARK("mark");
        TARE_VALUE("value", i);
        TARE_SPAN_BEGIN("span", i);
        TARE_SPAN_END("span", i);
    }
    TARE_END("never begun");
    tare_end(tare_region(names[0]));
    omp_set_lock(&lock);
    omp_unset_lock(&lock);
}

static void *measure(void *used)
{
    const volatile unsigned char *deepest = stack;

    run_probes();
    while (*deepest == PAINT)
        deepest++;
    *(long *)used = (unsigned char *)__builtin_frame_address(0) - deepest;
    return NULL;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    long used = 0;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        snprintf(names[i], sizeof names[i], "%zu", i);
    omp_init_lock(&lock);
    memset(stack, PAINT, sizeof stack);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    if (pthread_create(&thread, &attributes, measure, &used) || pthread_join(thread, NULL))
        return 1;
    printf("%ld\n", used);
}
