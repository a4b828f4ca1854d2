#include "base/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/log.h"

#define CPUID_POWER_LEAF 0x80000007
#define CPUID_INVARIANT_TSC (1 << 8) /* in that leaf's EDX */

enum {
    MOMENT_ATTEMPTS = 8
};

static uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC_RAW);
}

static uint64_t (*read_ticks)(void);
static struct tare_moment first;
static _Atomic double ns_per_tick;
static _Atomic uint64_t rate_expires; /* in ticks */

bool clock_tsc_is_trusted(bool invariant, const char *clock_sources)
{
    /* The kernel takes a TSC off this list when it finds it unstable or out of step. */
    for (const char *word = clock_sources; *word; word += strspn(word, " \n")) {
        size_t length = strcspn(word, " \n");
        if (length == 3 && strncmp(word, "tsc", 3) == 0)
            return invariant;
        word += length;
    }
    return false;
}

static bool counter_is_trusted(void)
{
#if defined(__x86_64__)
    unsigned unused, power_features = 0;
    char sources[256] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                  O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    ssize_t length = read(fd, sources, sizeof sources - 1);
    close(fd);
    __get_cpuid(CPUID_POWER_LEAF, &unused, &unused, &unused, &power_features);
    return length > 0 && clock_tsc_is_trusted(power_features & CPUID_INVARIANT_TSC, sources);
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

void tare_clock_start(void)
{
    if (read_ticks)
        return;
    const char *setting = secure_getenv("TARE_CLOCK");
    bool monotonic = setting && strcasecmp(setting, "monotonic") == 0;

    if (setting && *setting && !monotonic)
        tare_log("TARE_CLOCK=%s is ignored: the only choice is monotonic", setting);
    read_ticks = !monotonic && counter_is_trusted() ? clock_counter : monotonic_ns;
    first = tare_clock_moment();
}

void tare_clock_inject(uint64_t (*read)(void))
{
    read_ticks = read;
    first = tare_clock_moment();
}

bool tare_clock_is_counter(void)
{
    return read_ticks == clock_counter;
}

const char *tare_clock_name(void)
{
    return tare_clock_is_counter() ? "the processor's counter" : "clock_gettime";
}

uint64_t tare_clock_ticks(void)
{
    return read_ticks();
}

struct tare_moment tare_clock_first(void)
{
    return first;
}

struct tare_moment tare_clock_moment(void)
{
    struct tare_moment best = {0};
    uint64_t narrowest = UINT64_MAX;

    if (!tare_clock_is_counter()) {
        best.ticks = best.ns = read_ticks();
        return best;
    }
    /* The quickest attempt is one that met no interrupt or cache miss. */
    for (int attempt = 0; attempt < MOMENT_ATTEMPTS; attempt++) {
        uint64_t before = clock_counter();
        uint64_t ns = monotonic_ns();
        uint64_t width = clock_counter() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct tare_moment){.ticks = before + width / 2, .ns = ns};
        }
    }
    return best;
}

double tare_clock_ns_per_tick(void)
{
    if (!tare_clock_is_counter())
        return 1;
    if (clock_counter() >= rate_expires) {
        struct tare_moment now = tare_clock_moment();
        uint64_t ticks = now.ticks > first.ticks ? now.ticks - first.ticks : 1;
        ns_per_tick = (double)(now.ns - first.ns) / (double)ticks;
        /* It is measured again when the interval has grown by a quarter. */
        rate_expires = now.ticks + ticks / 4;
    }
    return ns_per_tick;
}
