#include "analysis/export/arrows.h"

#include <sys/param.h>

static bool keeps(const struct arrows *arrows, struct point point)
{
    return is_known(point) &&
           subset_keeps_time(arrows->subset, thread_of(point), (int64_t)point.time);
}

static uint32_t process_at(const struct arrows *arrows, struct point point)
{
    return arrows->trace->threads.items[thread_of(point)].process;
}

static void put(struct arrows *arrows, struct point point, struct arrow_end end,
                enum arrow_role role)
{
    end.role = role;
    if (is_known(point))
        *(struct arrow_end *)store_write(arrows->store, thread_of(point), number_of(point)) = end;
}

static void add_edge(void *context, const struct edge *edge)
{
    struct arrows *arrows = context;
    const struct transfer *transfer = &edge->transfer;
    struct arrow_end end = {.message = transfer->ordinal,
                            .communicator = transfer->communicator,
                            .bytes = transfer->bytes,
                            .peer = transfer->peer,
                            .tag = transfer->tag,
                            .is_blocking = transfer->flags & REQUEST_BLOCKING};

    if (transfer->kind == OPERATION_SEND) {
        end.sender = process_at(arrows, edge->start);
        arrows->sends[end.sender] = MAX(arrows->sends[end.sender], transfer->ordinal + 1);
    }
    if (is_start_or_stop(transfer))
        map_at(&arrows->worlds, transfer->communicator, 0);
    if (chooses_regions(&arrows->subset->filter))
        return;
    if (transfer->kind == OPERATION_SEND && keeps(arrows, edge->start) &&
        keeps(arrows, edge->partner_end)) {
        end.other = process_at(arrows, edge->partner_end) + 1;
        put(arrows, edge->start, end, ARROW_SENT);
        put(arrows, edge->end, end, ARROW_SEND_DONE);
    } else if (transfer->kind == OPERATION_RECEIVE && keeps(arrows, edge->partner) &&
               keeps(arrows, edge->end)) {
        end.sender = process_at(arrows, edge->partner);
        end.other = end.sender + 1;
        end.is_blocking = !is_known(edge->start) || edge->start.time >= edge->since;
        put(arrows, edge->start, end, ARROW_POSTED);
        put(arrows, edge->end, end, ARROW_RECEIVED);
    } else if (transfer->kind == OPERATION_COLLECTIVE && keeps(arrows, edge->start) &&
               keeps(arrows, edge->end)) {
        end.start_id = edge->start.id;
        end.other = transfer->root;
        put(arrows, edge->start, end, ARROW_COLLECTIVE_STARTED);
        put(arrows, edge->end, end, ARROW_COLLECTIVE_DONE);
    }
}

static void add_member(void *context, uint32_t process, struct trace_communicator communicator)
{
    struct arrows *arrows = context;

    *map_at(&arrows->ranks, communicator.id, process) = communicator.rank;
}

static void restart(void *context)
{
    struct arrows *arrows = context;
    const struct trace *trace = arrows->trace;

    arrows_free(arrows);
    *arrows =
        (struct arrows){.trace = trace,
                        .subset = arrows->subset,
                        .store = store_open(sizeof(struct arrow_end), trace->threads.count, NULL),
                        .sends = NEW(uint64_t, trace->processes.count),
                        .first_message = NEW(uint64_t, trace->processes.count),
                        .numbered = NEW(uint64_t, trace->threads.count)};
}

struct edge_consumer arrows_consumer(struct arrows *arrows, bool with_ranks)
{
    restart(arrows);
    return (struct edge_consumer){.context = arrows,
                                  .restart = restart,
                                  .edge = add_edge,
                                  .joined = with_ranks ? add_member : NULL};
}

void arrows_number(struct arrows *arrows)
{
    for (size_t i = 1; i < arrows->trace->processes.count; i++)
        arrows->first_message[i] = arrows->first_message[i - 1] + arrows->sends[i - 1];
}

struct arrow_end arrows_next(struct arrows *arrows, uint32_t thread)
{
    struct arrow_end end =
        *(const struct arrow_end *)store_read(arrows->store, thread, ++arrows->numbered[thread]);

    if (!is_of_collective(&end))
        end.message += arrows->first_message[end.sender];
    return end;
}

void arrows_free(struct arrows *arrows)
{
    store_close(arrows->store);
    free(arrows->sends);
    free(arrows->first_message);
    free(arrows->numbered);
    tare_map_free(&arrows->ranks);
    tare_map_free(&arrows->worlds);
}
