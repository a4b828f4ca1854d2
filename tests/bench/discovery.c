/* Listing and start-up on fixture trees:
 * discovery STOCK-LIBPAPI ROOT-OF-1000 ROOT-OF-10000 [ROOT EVENT]... */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/papi_library.h"
#include "support/bench.h"

static double *shared;
static const char *event;

/* In a new process each time, with both libraries loaded before the clock starts. */
static double start_up(void *stock)
{
    int status, set = PAPI_NULL;

    if (!fork()) {
        dlopen(stock, RTLD_NOW | RTLD_DEEPBIND);
        double start = bench_now();
        void *library = papi_open(stock);
        if (!stock)
            papi_add(library, &set, event);
        *shared = bench_now() - start;
        _exit(PAPI_is_initialized() < 0);
    }
    require(wait(&status) > 0 && !status, "starting PAPI");
    return *shared / 1e6;
}

static double list(void *root)
{
    double start = bench_now();

    setenv("TARE_SYSFS_ROOT", root, 1);
    require(system("tare list --csv >/dev/null") == 0, "tare list");
    return (bench_now() - start) / 1e6;
}

static void compare_starts(char *stock, const char *root)
{
    struct contender starts[] = {
        {.name = "plain PAPI, no event", .run = start_up, .argument = stock},
        {.name = "with tare, adding one event", .run = start_up}};
    char title[128];

    setenv("TARE_SYSFS_ROOT", root, 1);
    snprintf(title, sizeof title, "Initialising PAPI, on the fixture \"%s\"", root);
    bench_run(title, "ms", starts, 2, 51);
    bench_at_most("ms more than plain PAPI", bench_median(&starts[1]) - bench_median(&starts[0]),
                  5);
}

int main(int argc, char **argv)
{
    require(argc >= 4, "starting");
    struct contender lists[] = {{.name = "1,000 counters", .run = list, .argument = argv[2]},
                                {.name = "10,000 counters", .run = list, .argument = argv[3]}};

    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int i = 4; i + 1 < argc; i += 2) {
        event = argv[i + 1];
        compare_starts(argv[1], argv[i]);
    }
    bench_run("Listing, on a fixture tree", "ms", lists, 2, 21);
    bench_at_most("ten times the counters, time", bench_median(&lists[1]) / bench_median(&lists[0]),
                  12);
    return bench_status();
}
