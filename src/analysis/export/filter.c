#include "analysis/export/filter.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analysis/spans.h"
#include "base/globs.h"
#include "base/log.h"

/* An entry is a glob for the text, or a number or a range of them. The whole list may also be the
 * text, since a region's name may hold a comma anywhere. */
static bool is_listed(const char *list, const char *text, long number)
{
    if (!list || strcmp(list, text) == 0)
        return true;
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = tare_glob_span(list, list, ",");
        OWNED *entry = text_of("%.*s", (int)length, list);
        char *end;
        long first = strtol(entry, &end, 10),
             last = end > entry && *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (tare_glob_matches(entry, text) ||
            (end > entry && !*end && number >= 0 && number >= first && number <= last))
            return true;
    }
    return false;
}

static void set_bit(struct bits *bits, uint64_t index)
{
    *AT(&bits->bytes, index / 8) |= 1 << index % 8;
}

static bool has_bit(const struct bits *bits, uint64_t index)
{
    return index / 8 < bits->bytes.count && bits->bytes.items[index / 8] >> index % 8 & 1;
}

static bool is_in_time(const struct filter *filter, int64_t begin, int64_t end)
{
    return end >= filter->from && begin <= filter->to && end - begin >= filter->min_duration;
}

struct open_regions {
    uint64_t begun;
    ARRAY(uint64_t) numbers;
};

struct marking {
    struct sieve *sieve;
    struct open_regions *threads;
    struct spans spans;
};

static void mark_event(void *context, const struct trace_event *event)
{
    struct marking *marking = context;
    struct open_regions *open = &marking->threads[event->thread];

    spans_add(&marking->spans, event);
    if (event->type == TRACE_BEGIN)
        *AT(&open->numbers, event->depth) = open->begun++;
    else if (event->type == TRACE_END && marking->sieve->threads[event->thread] &&
             is_in_time(&marking->sieve->filter, event->begin, event->time))
        set_bit(&marking->sieve->regions[event->thread], *AT(&open->numbers, event->depth));
}

static void mark_span(void *context, const struct span *span)
{
    struct sieve *sieve = context;

    if (is_in_time(&sieve->filter, span->begin, span->end))
        set_bit(&sieve->spans, span->serial);
}

int sieve_mark(struct sieve *sieve, struct trace *trace, struct trace_selection selection,
               int64_t end)
{
    if (!sieve->timed)
        return 0;
    struct marking marking = {sieve,
                              NEW(struct open_regions, trace->threads.count),
                              {.trace = trace, .end = end, .context = sieve, .closed = mark_span}};

    selection.types = REGION_TYPES | MATCHING_TYPES;
    int error = trace_pass(trace_read(trace, selection), mark_event, &marking);
    spans_finish(&marking.spans);
    for (size_t i = 0; i < trace->threads.count; i++)
        free(marking.threads[i].numbers.items);
    free(marking.threads);
    return error;
}

int sieve_prepare(struct sieve *sieve, struct trace *trace, struct filter filter)
{
    bool any_thread = !filter.ranks && !filter.threads, any_name = !filter.names;

    *sieve = (struct sieve){.filter = filter,
                            .threads = NEW(bool, trace->threads.count),
                            .names = NEW(bool, trace->names.count),
                            .timed = has_window(&filter) || filter.min_duration,
                            .regions = NEW(struct bits, trace->threads.count)};
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct trace_thread *thread = &trace->threads.items[i];
        const struct trace_process *process = process_of_thread(trace, i);
        sieve->threads[i] = is_listed(filter.ranks, process->label, process->header.rank) &&
                            is_listed(filter.threads, thread->label, thread->tid);
        any_thread |= sieve->threads[i];
    }
    for (size_t i = 0; i < trace->names.count; i++)
        any_name |= sieve->names[i] = is_listed(filter.names, trace->names.items[i].text, -1);
    if (!any_thread || !any_name) {
        tare_log("no %s of the trace matches the filter; `tare report --threads` shows them",
                 any_thread ? "name" : "thread");
        return -ENOENT;
    }
    return 0;
}

void sieve_free(struct sieve *sieve, const struct trace *trace)
{
    for (size_t i = 0; sieve->regions && i < trace->threads.count; i++)
        free(sieve->regions[i].bytes.items);
    free(sieve->regions);
    free(sieve->spans.bytes.items);
    free(sieve->threads);
    free(sieve->names);
}

bool sieve_keeps_region(struct sieve *sieve, const struct trace_event *begin)
{
    struct bits *bits = &sieve->regions[begin->thread];

    return (!sieve->timed || has_bit(bits, bits->next++)) && sieve->threads[begin->thread] &&
           sieve->names[begin->name];
}

bool sieve_keeps_span(const struct sieve *sieve, const struct span *span)
{
    return (!sieve->timed || has_bit(&sieve->spans, span->serial)) &&
           sieve->threads[span->begin_thread] && sieve->names[span->name];
}
