#include "analysis/spans.h"

#include <inttypes.h>

#include "base/log.h"

/* Links are a slot's index + 1. */
struct span_slot {
    struct span span;
    uint32_t below;         /* open with the same key, or the next free one */
    uint64_t interruptions; /* its process's, at the begin */
};

/* While recording is off or has no room, ends and begins go missing. What is open then can no
 * longer be paired, and a lone end after it is no fault. */
struct span_process {
    uint64_t interruptions;
};

static struct span_process *process_state(struct spans *spans, uint32_t thread)
{
    return AT(&spans->processes, spans->trace->threads.items[thread].process);
}

static uint64_t scope_of(const struct spans *spans, const struct trace_event *event)
{
    return (uint64_t)spans->trace->threads.items[event->thread].process << 32 | event->name;
}

static void note_fault(struct spans *spans, const struct trace_event *event,
                       const struct span *open)
{
    if (spans->faults < COUNT_OF(spans->first_faults))
        spans->first_faults[spans->faults] =
            (struct span_fault){*event, open ? *open : (struct span){0}};
    spans->faults++;
}

static struct span_slot *latest_open(struct spans *spans, const struct trace_event *event)
{
    const uint64_t *link = tare_map_find(&spans->open, scope_of(spans, event), event->id);

    return link ? &spans->slots.items[*link - 1] : NULL;
}

static void open_span(struct spans *spans, const struct trace_event *event)
{
    uint64_t *link = map_at(&spans->open, scope_of(spans, event), event->id);
    uint32_t index = spans->free_slot ? spans->free_slot - 1 : spans->slots.count;
    struct span_slot *slot = AT(&spans->slots, index);

    spans->free_slot = slot->below;
    *slot = (struct span_slot){.span = {.id = event->id,
                                        .serial = spans->serials++,
                                        .name = event->name,
                                        .begin_thread = event->thread,
                                        .end_thread = event->thread,
                                        .unfinished = true,
                                        .begin = event->time},
                               .below = *link,
                               .interruptions = process_state(spans, event->thread)->interruptions};
    *link = index + 1;
    if (spans->opened)
        spans->opened(spans->context, &slot->span);
}

static void close_span(struct spans *spans, struct span_slot *slot, const struct trace_event *event,
                       bool unfinished)
{
    slot->span.end = event->time;
    slot->span.end_thread = event->thread;
    slot->span.unfinished = unfinished;
    spans->closed(spans->context, &slot->span);
    if (slot->below)
        *map_at(&spans->open, scope_of(spans, event), event->id) = slot->below;
    else
        tare_map_remove(&spans->open, scope_of(spans, event), event->id);
    slot->span.unfinished = false; /* so that spans_finish passes over the free slot */
    slot->below = spans->free_slot;
    spans->free_slot = slot - spans->slots.items + 1;
}

/* A begin fits if no span with its key is open, and an end if one is. One that does not fit is
 * taken only if `forced`. Returns whether it was taken. */
static bool take(struct spans *spans, const struct trace_event *event, bool forced)
{
    const struct span_process *process = process_state(spans, event->thread);
    struct span_slot *open = latest_open(spans, event);
    bool begins = event->type == TRACE_SPAN_BEGIN;
    bool fits = begins ? !open : open != NULL;
    bool was_interrupted = open && open->interruptions != process->interruptions;

    if (!fits && !forced)
        return false;
    if (begins && open && !was_interrupted)
        note_fault(spans, event, &open->span);
    if (!begins && !open && !process->interruptions)
        note_fault(spans, event, NULL);
    if (open && (!begins || was_interrupted))
        close_span(spans, open, event, was_interrupted);
    if (begins)
        open_span(spans, event);
    return true;
}

/* The events of different threads at one time come in no particular order, so those that did not
 * fit are tried again. In the last turn they are taken as they are. */
static void retry_deferred(struct spans *spans)
{
    enum {
        TURNS = 8
    };

    for (int turn = 1; spans->deferred.count; turn++) {
        size_t left = 0;
        EACH (event, &spans->deferred)
            if (!take(spans, event, turn == TURNS))
                spans->deferred.items[left++] = *event;
        spans->deferred.count = left;
    }
}

void spans_add(struct spans *spans, const struct trace_event *event)
{
    if (spans->deferred.count && event->time > spans->deferred.items->time)
        retry_deferred(spans);
    if (event->type == TRACE_PAUSED || event->type == TRACE_GAP)
        process_state(spans, event->thread)->interruptions++;
    if (event->type != TRACE_SPAN_BEGIN && event->type != TRACE_SPAN_END)
        return;
    if (!take(spans, event, false))
        *PUSH(&spans->deferred) = *event;
}

void spans_finish(struct spans *spans)
{
    retry_deferred(spans);
    EACH (slot, &spans->slots) {
        slot->span.end = spans->end;
        if (slot->span.unfinished)
            spans->closed(spans->context, &slot->span);
    }
    tare_map_free(&spans->open);
    free(spans->slots.items);
    free(spans->deferred.items);
    free(spans->processes.items);
}

static void visit(void *spans, const struct trace_event *event)
{
    spans_add(spans, event);
}

int spans_read(struct spans *spans, struct trace_cursor *cursor)
{
    int error = trace_pass(cursor, visit, spans);

    retry_deferred(spans);
    return error;
}

static void log_fault(const struct trace *trace, const struct span_fault *fault)
{
    const struct trace_event *event = &fault->event;
    const struct span *open = event->type == TRACE_SPAN_BEGIN ? &fault->open : NULL;
    OWNED *cause = open ? text_of("while still open from %s at %" PRId64 " ns",
                                  trace->threads.items[open->begin_thread].label, open->begin)
                        : text_of("with no begin");

    tare_log("span \"%.200s\" id %" PRIu64 " was %s by %s of %s at %" PRId64 " ns, %s",
             trace->names.items[event->name].text, event->id, open ? "begun again" : "ended",
             trace->threads.items[event->thread].label,
             process_of_thread(trace, event->thread)->label, event->time, cause);
}

void spans_log_faults(struct spans *spans)
{
    struct span_fault fault;
    uint64_t shown = 0;

    for (size_t i = 0; i < spans->faults && i < COUNT_OF(spans->first_faults); i++)
        SEND_TO(ROOT, spans->first_faults[i]);
    for (struct packets received = partitions_exchange(NULL);
         shown < COUNT_OF(spans->first_faults) && TAKE(&received, &fault); shown++)
        log_fault(spans->trace, &fault);
    partitions_sum(&spans->faults, 1);
    if (is_root() && spans->faults > shown)
        tare_log("%" PRIu64 " more span events do not pair up", spans->faults - shown);
}
