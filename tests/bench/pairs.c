/* pairs COUNT: prints the ns of one pair, traced by what it was built for. */
#include <stdio.h>
#include <stdlib.h>
#include <tare.h>

#include "bench/floor.h"

#if defined(LTTNG)
#include "bench/lttng.h"
#define PAIR                                                                                       \
    lttng_ust_tracepoint(peer, begin, 1);                                                          \
    lttng_ust_tracepoint(peer, end)
#elif defined(UFTRACE)
#define PAIR traced_function()
__attribute__((noipa)) void traced_function(void)
{
}
#else
#define PAIR                                                                                       \
    TARE_BEGIN("pair");                                                                            \
    TARE_END("pair")
#endif

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double start = bench_now();

    for (long i = 0; i < count; i++) {
        PAIR;
    }
    printf("%f\n", (bench_now() - start) / (double)count);
    return 0;
}
