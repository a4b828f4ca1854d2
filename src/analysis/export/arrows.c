#include "analysis/export/arrows.h"

#include <sys/param.h>

static bool keeps(const struct arrows *arrows, struct point point)
{
    return is_known(point) &&
           sieve_keeps_moment(arrows->sieve, thread_of(point), (int64_t)point.time);
}

static uint32_t process_at(const struct arrows *arrows, struct point point)
{
    return arrows->trace->threads.items[thread_of(point)].process;
}

static void put(struct arrows *arrows, struct point point, struct arrow_end end, enum role role)
{
    end.role = role;
    if (is_known(point))
        *(struct arrow_end *)store_write(arrows->store, thread_of(point), number_of(point)) = end;
}

static void add_edge(void *context, const struct edge *edge)
{
    struct arrows *arrows = context;
    const struct transfer *transfer = &edge->transfer;
    struct arrow_end end = {transfer->ordinal, transfer->communicator,
                            transfer->bytes,   transfer->peer,
                            transfer->tag,     .is_blocking = transfer->flags & REQUEST_BLOCKING};

    if (transfer->kind == OPERATION_SEND) {
        end.sender = process_at(arrows, edge->start);
        arrows->sends[end.sender] = MAX(arrows->sends[end.sender], transfer->ordinal + 1);
    }
    if (is_start_or_stop(transfer))
        map_at(&arrows->worlds, transfer->communicator, 0);
    if (arrows->sieve->filter.names || arrows->sieve->filter.min_duration)
        return;
    if (transfer->kind == OPERATION_SEND && keeps(arrows, edge->start) &&
        keeps(arrows, edge->partner_end)) {
        end.other = process_at(arrows, edge->partner_end) + 1;
        put(arrows, edge->start, end, ROLE_SENT);
        put(arrows, edge->end, end, ROLE_SEND_DONE);
    } else if (transfer->kind == OPERATION_RECEIVE && keeps(arrows, edge->partner) &&
               keeps(arrows, edge->end)) {
        end.other = (end.sender = process_at(arrows, edge->partner)) + 1;
        end.is_blocking = !is_known(edge->start) || edge->start.time >= edge->since;
        put(arrows, edge->start, end, ROLE_POSTED);
        put(arrows, edge->end, end, ROLE_RECEIVED);
    } else if (transfer->kind == OPERATION_COLLECTIVE && keeps(arrows, edge->start) &&
               keeps(arrows, edge->end)) {
        end.message = edge->start.id;
        end.other = transfer->root;
        put(arrows, edge->start, end, ROLE_STARTED);
        put(arrows, edge->end, end, ROLE_DONE);
    }
}

static void add_member(void *arrows, uint32_t process, struct trace_communicator communicator)
{
    *map_at(&((struct arrows *)arrows)->ranks, communicator.id, process) = communicator.rank;
}

static void restart(void *context)
{
    struct arrows *arrows = context;
    const struct trace *trace = arrows->trace;

    arrows_free(arrows);
    *arrows = (struct arrows){trace,
                              arrows->sieve,
                              store_open(sizeof(struct arrow_end), trace->threads.count, NULL),
                              NEW(uint64_t, trace->processes.count),
                              NEW(uint64_t, trace->threads.count),
                              {0},
                              {0}};
}

struct edge_consumer arrows_consumer(struct arrows *arrows, bool with_ranks)
{
    restart(arrows);
    return (struct edge_consumer){arrows, restart, add_edge,
                                  .joined = with_ranks ? add_member : NULL};
}

void arrows_number(struct arrows *arrows)
{
    for (uint64_t i = 0, before = 0; i < arrows->trace->processes.count; i++) {
        before += arrows->sends[i];
        arrows->sends[i] = before - arrows->sends[i];
    }
}

struct arrow_end arrows_next(struct arrows *arrows, uint32_t thread)
{
    struct arrow_end end =
        *(const struct arrow_end *)store_read(arrows->store, thread, ++arrows->numbered[thread]);

    end.message += arrows->sends[end.sender];
    return end;
}

void arrows_free(struct arrows *arrows)
{
    store_close(arrows->store);
    free(arrows->sends);
    free(arrows->numbered);
    tare_map_free(&arrows->ranks);
    tare_map_free(&arrows->worlds);
}
