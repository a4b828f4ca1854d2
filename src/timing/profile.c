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
#include <unistd.h>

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
struct page {
    char *text;
    size_t length, size;
};

__attribute__((format(printf, 2, 3))) static void add(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t length =
        vsnprintf(page->text + page->length, page->size - page->length, format, arguments);
    va_end(arguments);
    page->length += length < page->size - page->length ? length : 0;
}

static void add_name(struct page *page, const char *name)
{
    size_t start = page->length;

    add(page, "%s", name);
    page->text[page->length] = '\0';
    tare_make_printable(page->text + start);
}

static void add_row(struct page *page, const struct totals *sum, double probe_ticks,
                    const char *name)
{
    /* Each call holds one of its own two probes, and both of every call inside it. */
    double overhead = probe_ticks * (2 * (double)sum->probes - (double)sum->calls);
    double total = (double)sum->total;
    overhead = overhead < total ? overhead : total;
    const double columns[] = {total,
                              (double)sum->self,
                              sum->calls ? total / (double)sum->calls : 0,
                              sum->calls ? (double)sum->min : 0,
                              (double)sum->max,
                              overhead,
                              total - overhead};

    add(page, "%11" PRIu64, sum->calls);
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        add(page, " %9s", tare_format_duration(columns[i] * tare_clock_ns_per_tick()).text);
    add(page, "  ");
    add_name(page, name);
    if (sum->cut_short)
        add(page, " (%" PRIu64 " unfinished)", sum->cut_short);
    add(page, "\n");
}

static uint64_t longest_first(uint32_t row, const void *sums)
{
    return ~((const struct totals *)sums)[row].total;
}

static void add_table(struct page *page, const struct totals *sums, const tare_region_t *rows,
                      size_t count)
{
    const struct thread *thread = thread_attach();
    double probe_ticks = plain_pair_milliticks ? plain_pair_milliticks / 2000.0
                         : thread ? cost_measure(thread, false).region_milliticks / 1000.0
                                  : 0;
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    add(page, "tare: profile of ");
    add_name(page, program_invocation_short_name);
    add(page, " (process %d on %s); a pair of probes costs %s\n", getpid(), host,
        tare_format_duration(2 * probe_ticks * tare_clock_ns_per_tick()).text);
    add(page, "%11s %9s %9s %9s %9s %9s %9s %9s  %s\n", "calls", "total", "self", "mean", "min",
        "max", "overhead", "corrected", "region");
    for (size_t i = 0; i < count; i++)
        add_row(page, &sums[rows[i]], probe_ticks, registry_get(rows[i])->name);
    for (enum loss cause = 0; cause < LOSS_KINDS; cause++)
        if (losses_of(cause) && (!to_stderr || cause == LOST_TO_LONE_END))
            add(page, "%11llu %s\n", losses_of(cause), loss_text(cause));
}

static void add_figure(struct page *page, long double figure, bool is_shown)
{
    if (is_shown && !isnan(figure))
        add(page, " %15" PRId64, (int64_t)figure);
    else
        add(page, " %15s", "-");
}

static void add_count(struct page *page, const struct trace_counter *counter,
                      const struct count_figures *figures, const char *name)
{
    add_figure(page, figures->value, !figures->is_too_short);
    add_figure(page, figures->self, !figures->is_too_short);
    add_figure(page, figures->corrected, !figures->is_too_short);
    add(page, " %15s  ", figures->is_too_short ? "" : ratio_text(counter->unit, figures).text);
    add_name(page, name);
    if (figures->is_too_short)
        add(page, " (too short for a counter that moves every %s)",
            tare_format_duration((double)counter->renewal_ns).text);
    else if (figures->status)
        add(page, " (%s)", status_note(figures->status).text);
    add(page, "\n");
}

static void add_counter(struct page *page, size_t number, const struct totals *sums,
                        const tare_region_t *rows, size_t count)
{
    const struct trace_counter *counters;
    size_t counter_count = counting_describe(&counters), cycles = 0;
    const struct trace_counter *counter = &counters[number];

    while (cycles < counter_count && counters[cycles].role != COUNTS_CYCLES)
        cycles++;
    add(page, "tare: the %s's ", scope_name(counter->scope));
    add_name(page, counter->name);
    add(page, "%s%s\n %15s %15s %15s %15s  region\n", counter->unit[0] ? ", in " : "",
        counter->unit, "value", "self", "corrected", "ratio");
    for (size_t i = 0; i < count; i++) {
        const struct region *region = registry_get(rows[i]);
        if (!region->counts)
            continue;
        struct trace_count own = region->counts[number];
        count_compare_calls(&own, sums[rows[i]].calls);
        struct count_figures figures =
            count_figures(counter, &own, cycles < counter_count ? &region->counts[cycles] : NULL);
        add_count(page, counter, &figures, region->name);
    }
}

/* One appending write, so that ranks and children that share the file lose nothing. */
static int write_page(const struct page *page)
{
    if (to_stderr)
        return tare_write_quietly(STDERR_FILENO, page->text, page->length);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd < 0)
        return -errno;
    int error = tare_write_quietly(fd, page->text, page->length);
    return close(fd) != 0 && !error ? -errno : error;
}

static int print(struct arena *memory)
{
    uint32_t regions = registry_count();
    struct totals *sums = arena_take(memory, (regions + 1) * sizeof *sums);
    tare_region_t *rows = arena_take(memory, (regions + 1) * sizeof *rows);
    const struct trace_counter *counters;
    size_t counter_count = counting_describe(&counters);
    struct page page = {.size = 2048 + 512 * counter_count};
    size_t count = 0;

    if (!sums || !rows)
        return -ENOMEM;
    for (tare_region_t handle = 1; handle <= regions; handle++)
        sums[handle] = registry_get(handle)->finished;
    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        thread_add_totals(thread, sums);
        counting_hand_in(thread);
    }
    for (tare_region_t handle = 1; handle <= regions; handle++) {
        if (sums[handle].calls || sums[handle].cut_short) {
            rows[count++] = handle;
            const struct region *region = registry_get(handle);
            page.size += (200 + strlen(region->name)) * (1 + (region->counts ? counter_count : 0));
        }
    }
    if (!count)
        return 0;
    page.text = arena_take(memory, page.size);
    if (!page.text)
        return -ENOMEM;
    sort_by_key(rows, count, longest_first, sums);
    add_table(&page, sums, rows, count);
    for (size_t i = 0; i < counter_count; i++)
        add_counter(&page, i, sums, rows, count);
    int error = write_page(&page);
    if (error && !to_stderr && tare_stderr_is_unchanged())
        tare_write_quietly(STDERR_FILENO, page.text, page.length);
    return error;
}

void profile_print(void)
{
    struct arena memory = {0};
    int error = path[0] ? print(&memory) : 0;

    if (path[0] && settings.budget > 0)
        tare_log("under a budget, this profile lacks the detail that was left out; `tare report` "
                 "estimates it");
    if (error)
        tare_log("cannot write the profile to %s: %s", to_stderr ? "stderr" : path,
                 tare_error_text(error));
    arena_release(memory);
}
