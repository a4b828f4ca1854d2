#include "analysis/export/filter.h"

#include <errno.h>

#include <string.h>

#include "analysis/spans.h"
#include "base/globs.h"
#include "base/log.h"

/* For an entry such as "4" or "4-7". */
static bool is_in_range(const char *entry, long number)
{
    char *end;
    long first = strtol(entry, &end, 10);
    long last = first;

    if (end == entry)
        return false;
    if (*end == '-')
        last = strtol(end + 1, &end, 10);
    return !*end && number >= first && number <= last;
}

/* An entry is a glob for `text`, or a range for `number`, which is negative if there is none. The
 * whole list may also be the text, since a region's name may hold a comma anywhere. */
static bool is_listed(const char *list, const char *text, long number)
{
    if (!list || strcmp(list, text) == 0)
        return true;
    for (;;) {
        list += strspn(list, ", ");
        if (!*list)
            return false;
        size_t length = tare_glob_span(list, list, ",");
        OWNED *entry = text_of("%.*s", (int)length, list);
        if (tare_glob_matches(entry, text) || (number >= 0 && is_in_range(entry, number)))
            return true;
        list += length;
    }
}

static void set_bit(struct bit_set *bits, uint64_t index)
{
    *AT(&bits->bytes, index / 8) |= 1 << index % 8;
}

static bool has_bit(const struct bit_set *bits, uint64_t index)
{
    return index / 8 < bits->bytes.count && bits->bytes.items[index / 8] >> index % 8 & 1;
}

static bool is_in_time(const struct filter *filter, int64_t begin, int64_t end)
{
    return end >= filter->from && begin <= filter->to && end - begin >= filter->min_duration;
}

/* Of one thread. Its regions are numbered in the order of their begins. */
struct region_numbers {
    uint64_t begun;
    ARRAY(uint64_t) numbers; /* of the open ones, by depth */
};

struct subset_pass {
    struct trace_subset *subset;
    struct region_numbers *threads;
    struct spans spans;
};

static void mark_event(void *context, const struct trace_event *event)
{
    struct subset_pass *pass = context;
    struct region_numbers *open = &pass->threads[event->thread];

    spans_add(&pass->spans, event);
    if (event->type == TRACE_BEGIN)
        *AT(&open->numbers, event->depth) = open->begun++;
    else if (event->type == TRACE_END && pass->subset->threads[event->thread] &&
             is_in_time(&pass->subset->filter, event->begin, event->time))
        set_bit(&pass->subset->regions[event->thread], *AT(&open->numbers, event->depth));
}

static void mark_span(void *context, const struct span *span)
{
    struct trace_subset *subset = context;

    if (is_in_time(&subset->filter, span->begin, span->end))
        set_bit(&subset->spans, span->serial);
}

int subset_choose_by_time(struct trace_subset *subset, struct trace *trace,
                          struct trace_selection selection, int64_t end)
{
    if (!subset->is_timed)
        return 0;
    struct subset_pass pass = {
        .subset = subset,
        .threads = NEW(struct region_numbers, trace->threads.count),
        .spans = {.trace = trace, .end = end, .context = subset, .closed = mark_span}};

    selection.types = REGION_TYPES | MATCHING_TYPES;
    int error = trace_pass(trace_read(trace, selection), mark_event, &pass);
    spans_finish(&pass.spans);
    for (size_t i = 0; i < trace->threads.count; i++)
        free(pass.threads[i].numbers.items);
    free(pass.threads);
    return error;
}

int subset_prepare(struct trace_subset *subset, struct trace *trace, struct filter filter)
{
    bool any_thread = !filter.ranks && !filter.threads, any_name = !filter.names;

    *subset = (struct trace_subset){.filter = filter,
                                    .threads = NEW(bool, trace->threads.count),
                                    .names = NEW(bool, trace->names.count),
                                    .is_timed = has_window(&filter) || filter.min_duration,
                                    .regions = NEW(struct bit_set, trace->threads.count)};
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct trace_thread *thread = &trace->threads.items[i];
        const struct trace_process *process = process_of_thread(trace, i);
        subset->threads[i] = is_listed(filter.ranks, process->label, process->header.rank) &&
                             is_listed(filter.threads, thread->label, thread->tid);
        any_thread |= subset->threads[i];
    }
    for (size_t i = 0; i < trace->names.count; i++) {
        subset->names[i] = is_listed(filter.names, trace->names.items[i].text, -1);
        any_name |= subset->names[i];
    }
    if (!any_thread || !any_name) {
        tare_log("no %s of the trace matches the filter; `tare report --threads` shows them",
                 any_thread ? "name" : "thread");
        return -ENOENT;
    }
    return 0;
}

void subset_free(struct trace_subset *subset, const struct trace *trace)
{
    for (size_t i = 0; subset->regions && i < trace->threads.count; i++)
        free(subset->regions[i].bytes.items);
    free(subset->regions);
    free(subset->spans.bytes.items);
    free(subset->threads);
    free(subset->names);
}

bool subset_keeps_region(struct trace_subset *subset, const struct trace_event *begin)
{
    struct bit_set *bits = &subset->regions[begin->thread];

    if (subset->is_timed) {
        uint64_t number = bits->next++;
        if (!has_bit(bits, number))
            return false;
    }
    return subset->threads[begin->thread] && subset->names[begin->name];
}

bool subset_keeps_span(const struct trace_subset *subset, const struct span *span)
{
    return (!subset->is_timed || has_bit(&subset->spans, span->serial)) &&
           subset->threads[span->begin_thread] && subset->names[span->name];
}
