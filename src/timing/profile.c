#include "timing/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "base/printable.h"
#include "base/signals.h"
#include "base/sort.h"
#include "record/settings.h"
#include "timing/cost.h"
#include "timing/counting.h"
#include "timing/losses.h"

/* Bytes of text, at most. */
enum {
    HEADING_SIZE = 2048,
    COUNTER_HEADING_SIZE = 512,
    ROW_SIZE = 200, /* without the region's name */
};

static char path[PATH_MAX];
static bool to_stderr;

void profile_load_setting(void)
{
    to_stderr = settings_path("TARE_REPORT", path) &&
                strcasecmp(secure_getenv("TARE_REPORT"), "stderr") == 0;
}

bool profile_is_wanted(void)
{
    return path[0];
}

/* No malloc and no FILE: a signal handler may have called exit from inside them. */
struct profile_text {
    char *text;
    size_t length, size;
};

__attribute__((format(printf, 2, 3))) static void add(struct profile_text *out, const char *format,
                                                      ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t length = vsnprintf(out->text + out->length, out->size - out->length, format, arguments);
    va_end(arguments);
    if (length < out->size - out->length)
        out->length += length;
}

static void add_name(struct profile_text *out, const char *name)
{
    size_t start = out->length;

    add(out, "%s", name);
    out->text[out->length] = '\0';
    tare_make_printable(out->text + start);
}

static void add_row(struct profile_text *out, const struct totals *sum, double probe_ticks,
                    const char *name)
{
    /* Each call includes one of its own two probes, and both of every call inside it. */
    double overhead = probe_ticks * (2 * (double)sum->probes - (double)sum->calls);
    double total = (double)sum->total;
    overhead = MIN(overhead, total);
    const double columns[] = {total,
                              (double)sum->self,
                              sum->calls ? total / (double)sum->calls : 0,
                              sum->calls ? (double)sum->min : 0,
                              (double)sum->max,
                              overhead,
                              total - overhead};

    add(out, "%11" PRIu64, sum->calls);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        add(out, " %9s", tare_format_duration(columns[i] * tare_clock_ns_per_tick()).text);
    add(out, "  ");
    add_name(out, name);
    if (sum->cut_short)
        add(out, " (%" PRIu64 " unfinished)", sum->cut_short);
    add(out, "\n");
}

static uint64_t longest_first(uint32_t row, const void *sums)
{
    return ~((const struct totals *)sums)[row].total;
}

/* Of one begin or end that reads no counters. */
static double ticks_of_probe(void)
{
    const struct thread *thread = thread_attach();

    if (plain_pair_milliticks)
        return plain_pair_milliticks / 2000.0;
    return thread ? cost_measure(thread, false).region_milliticks / 1000.0 : 0;
}

static void add_table(struct profile_text *out, const struct totals *sums,
                      const tare_region_t *rows, size_t count)
{
    double probe_ticks = ticks_of_probe();
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    add(out, "tare: profile of ");
    add_name(out, program_invocation_short_name);
    add(out, " (process %d on %s); a pair of probes costs %s\n", getpid(), host,
        tare_format_duration(2 * probe_ticks * tare_clock_ns_per_tick()).text);
    add(out, "%11s %9s %9s %9s %9s %9s %9s %9s  %s\n", "calls", "total", "self", "mean", "min",
        "max", "overhead", "corrected", "region");
    for (size_t i = 0; i < count; i++)
        add_row(out, &sums[rows[i]], probe_ticks, registry_get(rows[i])->name);
    for (enum loss cause = 0; cause < LOSS_KINDS; cause++)
        if (losses_of(cause) && (!to_stderr || cause == LOST_TO_LONE_END))
            add(out, "%11llu %s\n", losses_of(cause), loss_text(cause));
}

static void add_figure(struct profile_text *out, long double figure, bool is_shown)
{
    if (is_shown && !isnan(figure))
        add(out, " %15" PRId64, (int64_t)figure);
    else
        add(out, " %15s", "-");
}

static void add_count(struct profile_text *out, const struct trace_counter *counter,
                      const struct count_figures *figures, const char *name)
{
    add_figure(out, figures->value, !figures->is_too_short);
    add_figure(out, figures->self, !figures->is_too_short);
    add_figure(out, figures->corrected, !figures->is_too_short);
    add(out, " %15s  ", figures->is_too_short ? "" : ratio_text(counter->unit, figures).text);
    add_name(out, name);
    if (figures->is_too_short)
        add(out, " (too short for a counter that moves every %s)",
            tare_format_duration((double)counter->renewal_ns).text);
    else if (figures->status)
        add(out, " (%s)", status_note(figures->status).text);
    add(out, "\n");
}

static void add_counter(struct profile_text *out, size_t number, const struct totals *sums,
                        const tare_region_t *rows, size_t count)
{
    const struct trace_counter *counters;
    size_t counter_count = counting_describe(&counters), cycles = 0;
    const struct trace_counter *counter = &counters[number];

    while (cycles < counter_count && counters[cycles].role != COUNTS_CYCLES)
        cycles++;
    add(out, "tare: the %s's ", scope_name(counter->scope));
    add_name(out, counter->name);
    add(out, "%s%s\n %15s %15s %15s %15s  region\n", counter->unit[0] ? ", in " : "", counter->unit,
        "value", "self", "corrected", "ratio");
    for (size_t i = 0; i < count; i++) {
        const struct region *region = registry_get(rows[i]);
        if (!region->counts)
            continue;
        struct trace_count own = region->counts[number];
        count_compare_calls(&own, sums[rows[i]].calls);
        struct count_figures figures =
            count_figures(counter, &own, cycles < counter_count ? &region->counts[cycles] : NULL);
        add_count(out, counter, &figures, region->name);
    }
}

/* One appending write, so that ranks and children that share the file lose nothing. */
static int write_profile(const struct profile_text *out)
{
    if (to_stderr)
        return tare_write_quietly(STDERR_FILENO, out->text, out->length);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd < 0)
        return -errno;
    int error = tare_write_quietly(fd, out->text, out->length);
    if (close(fd) != 0 && !error)
        return -errno;
    return error;
}

static int print(struct arena *memory)
{
    uint32_t regions = registry_count();
    struct totals *sums = arena_take(memory, (regions + 1) * sizeof *sums);
    tare_region_t *rows = arena_take(memory, (regions + 1) * sizeof *rows);
    const struct trace_counter *counters;
    size_t counter_count = counting_describe(&counters);
    struct profile_text out = {.size = HEADING_SIZE + COUNTER_HEADING_SIZE * counter_count};
    size_t count = 0;

    if (!sums || !rows)
        return -ENOMEM;
    for (tare_region_t handle = 1; handle <= regions; handle++)
        sums[handle] = registry_get(handle)->finished;
    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        thread_add_totals(thread, sums);
        counting_add_to_regions(thread);
    }
    for (tare_region_t handle = 1; handle <= regions; handle++) {
        if (sums[handle].calls || sums[handle].cut_short) {
            rows[count++] = handle;
            const struct region *region = registry_get(handle);
            size_t lines = region->counts ? 1 + counter_count : 1;
            out.size += lines * (ROW_SIZE + strlen(region->name));
        }
    }
    if (!count)
        return 0;
    out.text = arena_take(memory, out.size);
    if (!out.text)
        return -ENOMEM;
    sort_by_key(rows, count, longest_first, sums);
    add_table(&out, sums, rows, count);
    for (size_t i = 0; i < counter_count; i++)
        add_counter(&out, i, sums, rows, count);
    int error = write_profile(&out);
    if (error && !to_stderr && tare_stderr_is_unchanged())
        tare_write_quietly(STDERR_FILENO, out.text, out.length);
    return error;
}

void profile_print(void)
{
    struct arena memory = {0};

    if (!profile_is_wanted())
        return;
    int error = print(&memory);
    if (settings.budget > 0)
        tare_log("under a budget, this profile lacks the detail that was left out; `tare report` "
                 "estimates it");
    if (error)
        tare_log("cannot write the profile to %s: %s", to_stderr ? "stderr" : path,
                 tare_error_text(error));
    arena_release(memory);
}
