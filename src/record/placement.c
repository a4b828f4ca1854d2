#include "record/placement.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/proc.h"

/* schedstat has the time on a processor, the time waiting for one, and the number of turns. A
 * kernel that keeps no such figures shows no turns. */
static bool read_ready_ns(pid_t tid, uint64_t *ns)
{
    char path[64], *field;

    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", tid);
    (void)strtoull(proc_read(path).bytes, &field, 10);
    *ns = strtoull(field, &field, 10);
    return strtoull(field, NULL, 10) > 0;
}

/* `sign` is -1 at the start and 1 at the stop. The time on the processor comes from the thread's
 * clock, since schedstat's is up to a tick old. */
static void add_readings(struct placement *placement, int sign)
{
    struct timespec ran = {0};
    uint64_t ready_ns;

    if (!read_ready_ns(placement->tid, &ready_ns))
        placement->lacks_ready = true;
    if (clock_gettime(placement->clock, &ran) != 0)
        placement->lacks_ran = true;
    placement->life_ns += sign * clock_ns(CLOCK_MONOTONIC_RAW);
    placement->ran_ns += sign * (ran.tv_sec * UINT64_C(1000000000) + ran.tv_nsec);
    placement->ready_ns += sign * ready_ns;
}

void placement_start(struct placement *placement)
{
    placement->tid = gettid();
    if (pthread_getcpuclockid(pthread_self(), &placement->clock) != 0)
        placement->lacks_ran = true;
    add_readings(placement, -1);
}

void placement_stop(struct placement *placement)
{
    add_readings(placement, 1);
}

/* Writes a list such as "0-3,8", or nothing if that is not known or does not fit. */
static void write_binding(pid_t tid, char *text, size_t size)
{
    static cpu_set_t sets[TRACE_PROCESSORS_MAX / CPU_SETSIZE];
    size_t length = 0;

    if (sched_getaffinity(tid, sizeof sets, sets) != 0)
        return;
    for (int first = 0, left = CPU_COUNT_S(sizeof sets, sets); left > 0; first++) {
        if (!CPU_ISSET_S(first, sizeof sets, sets))
            continue;
        int last = first;
        while (CPU_ISSET_S(last + 1, sizeof sets, sets))
            last++;
        if (size - length < sizeof ",8190-8191") {
            *text = '\0';
            return;
        }
        length += sprintf(text + length, "%s%d", length ? "," : "", first);
        if (last > first)
            length += sprintf(text + length, "-%d", last);
        left -= last - first + 1;
        first = last;
    }
}

void placement_store(const struct placement *placement, const struct tare_stream *stream,
                     bool with_binding)
{
    static char text[TRACE_TEXT_MAX + 1];
    int length =
        sprintf(text, "%d %" PRId64 " %" PRId64 " %" PRId64 " ", stream->tid,
                (int64_t)placement->life_ns, placement->lacks_ran ? -1 : (int64_t)placement->ran_ns,
                placement->lacks_ready ? -1 : (int64_t)placement->ready_ns);

    if (with_binding)
        write_binding(placement->tid, text + length, sizeof text - length);
    tare_file_property(stream->file, TRACE_PLACEMENT, text);
}
