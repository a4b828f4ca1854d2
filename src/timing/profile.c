#include "timing/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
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
    double probe_ticks = thread ? cost_measure(thread, false).region_milliticks / 1000.0 : 0;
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
    struct page page = {.size = 2048};
    size_t count = 0;

    if (!sums || !rows)
        return -ENOMEM;
    for (tare_region_t handle = 1; handle <= regions; handle++)
        sums[handle] = registry_get(handle)->finished;
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        thread_add_totals(thread, sums);
    for (tare_region_t handle = 1; handle <= regions; handle++) {
        if (sums[handle].calls || sums[handle].cut_short) {
            rows[count++] = handle;
            page.size += 200 + strlen(registry_get(handle)->name);
        }
    }
    if (!count)
        return 0;
    page.text = arena_take(memory, page.size);
    if (!page.text)
        return -ENOMEM;
    sort_by_key(rows, count, longest_first, sums);
    add_table(&page, sums, rows, count);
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
