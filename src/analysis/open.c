#include "analysis/open.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/pass.h"
#include "base/clock.h"

enum {
    THREAD_MEMORY = 128 << 10,
    PROGRESS_DELAY_NS = 500000000,
    PROGRESS_PERIOD_NS = 100000000,
};

static uint64_t next_progress_ns;
static bool progress_is_shown;
static ARRAY(char) log_copy; /* with a NUL, once it is kept */

static void show_progress(double passes)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    next_progress_ns = next_progress_ns ? next_progress_ns : now + PROGRESS_DELAY_NS;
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
    for (size_t i = 0; log_copy.count && i < length; i++) {
        log_copy.items[log_copy.count - 1] = line[i];
        *PUSH(&log_copy) = '\0';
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

/* Whatever fails in one partition fails in all, and the lowest of those that have a cause logs it.
 */
static int agree_on(int error)
{
    struct progress_of_partitions progress = {.earliest = error ? (double)partitions.own : INFINITY,
                                              .error = error};

    partitions_exchange(&progress);
    if (progress.earliest == partitions.own)
        logged(error);
    return progress.error;
}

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
            AT(&digests, digests.count + size - 1);
            packets_copy(&received, digests.items + digests.count - size, size);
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
    *trace = NULL;
    int error =
        partitions.count > 1 ? open_partition(path, trace) : logged(trace_open(path, trace));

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
