/* Times two regions, one of them very short, and reads its figures through PAPI. */
#include <papi.h>
#include <stdio.h>
#include <tare.h>

static double step(double x)
{
    for (int i = 0; i < 60; i++)
        x = 3.7 * x * (1 - x);
    return x;
}

static double solve(double x)
{
    TARE_BEGIN("solve");
    for (int i = 0; i < 100000; i++) {
        TARE_BEGIN("step");
        x = step(x);
        TARE_END("step");
    }
    TARE_END("solve");
    return x;
}

int main(void)
{
    int set = PAPI_NULL;
    long long values[2];

    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        PAPI_create_eventset(&set) != PAPI_OK ||
        PAPI_add_named_event(set, "timing:::region:step:calls") != PAPI_OK ||
        PAPI_add_named_event(set, "timing:::region:step:total_ns") != PAPI_OK ||
        PAPI_start(set) != PAPI_OK) {
        fputs("PAPI cannot read the timing component\n", stderr);
        return 1;
    }
    double result = solve(0.5);
    if (PAPI_stop(set, values) != PAPI_OK)
        return 1;
    printf("result %.3f; PAPI counts %lld steps in %lld ns\n", result, values[0], values[1]);
    return 0;
}
