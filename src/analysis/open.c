#include "analysis/open.h"

#include <assert.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/pass.h"
#include "base/clock.h"

enum {
    THREAD_MEMORY = 128 << 10, /* about what an analysis needs for each thread of the trace */
    PROGRESS_DELAY_NS = 500000000,
    PROGRESS_PERIOD_NS = 100000000,
};

static uint64_t next_progress_ns;
static bool progress_is_shown;
static ARRAY(char) log_copy; /* with a NUL, once it is kept */

static void show_progress(double passes)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    if (!next_progress_ns)
        next_progress_ns = now + PROGRESS_DELAY_NS;
    if (now < next_progress_ns)
        return;
    fprintf(stderr, "\rtare: reading the trace, pass %d: %d%%\033[K", (int)passes + 1,
            (int)(100 * fmod(passes, 1)));
    next_progress_ns = now + PROGRESS_PERIOD_NS;
    progress_is_shown = true;
}

void hide_progress(void)
{
    if (progress_is_shown)
        fputs("\r\033[K", stderr);
    progress_is_shown = false;
}

static void log_without_progress(const char *line, size_t length)
{
    hide_progress();
    fwrite(line, 1, length, stderr);
    if (log_copy.count) {
        size_t end = log_copy.count - 1;
        GROW(&log_copy, log_copy.count + length);
        memcpy(log_copy.items + end, line, length);
    }
}

void keep_log(void)
{
    *PUSH(&log_copy) = '\0';
    tare_log_redirect(log_without_progress);
}

const char *kept_log(void)
{
    return log_copy.count ? log_copy.items : "";
}

/* A failure in one partition is one in all. Only the first of those that failed logs its cause. */
static int agree_on(int error)
{
    double first_failed = partitions_least(error ? (double)partitions.own : INFINITY);

    if (first_failed == partitions.own)
        logged(error);
    return partitions_agree(error);
}

/* Each partition skims a part of the files, and opens the trace from the digests of all. */
static int open_partition(const char *path, struct trace **trace)
{
    ARRAY(char) digests = {0};
    char *digest;
    size_t size;
    int error = agree_on(trace_digest(path, partitions.own, partitions.count, &digest, &size));

    if (!error) {
        SEND_TO(EVERY_PARTITION, size);
        partitions_send(EVERY_PARTITION, digest, size);
        for (struct packets received = partitions_exchange(NULL); TAKE(&received, &size);) {
            size_t end = digests.count;
            GROW(&digests, end + size);
            assert(digests.items); /* no digest is empty */
            packets_copy(&received, digests.items + end, size);
        }
        error = agree_on(trace_open_partition(path, partitions.own, partitions.count, digests.items,
                                              digests.count, trace));
    }
    free(digest);
    free(digests.items);
    return error;
}

int open_for_analysis(const char *path, struct trace **trace)
{
    int error;

    *trace = NULL;
    if (partitions.count > 1)
        error = open_partition(path, trace);
    else
        error = logged(trace_open(path, trace));
    if (error) {
        trace_close(*trace);
        return error;
    }
    /* Where thousands of threads take turns, the misses of the TLB take a fifth of the time. */
    prefer_huge_pages((size_t)(*trace)->partition.threads * THREAD_MEMORY);
    if (is_root()) {
        trace_give_notices(*trace, tare_log);
        trace_tell_later_runs(*trace, tare_log);
    }
    if (is_root() && isatty(STDERR_FILENO)) {
        trace_watch(*trace, show_progress);
        tare_log_redirect(log_without_progress);
    }
    return 0;
}
