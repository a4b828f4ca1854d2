#include "analysis/waits.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/clocks.h"

struct wait {
    uint32_t thread;
    enum wait_cause cause;
    int64_t call, ns;
    int64_t polls_from, polls_until; /* the polls between these have waited too */
};

typedef struct {
    ARRAY(struct wait) waits;
    const struct exchange *exchange;
} wait_list;

/* A partner that started after the call had ended was not waited for, and nor was any by a poll
 * from before the operation had `started`. */
static void add(wait_list *list, int64_t started, struct message_point done, int64_t partner,
                enum wait_cause cause)
{
    if (!done.known || partner > done.time)
        return;
    struct wait wait = {done.thread,
                        cause,
                        done.call,
                        MAX(partner - done.call, 0),
                        MAX(started, done.polls_since),
                        MIN(partner, done.call)};
    wait.ns += polls_between(&list->exchange->threads.items[done.thread].polls, wait.polls_from,
                             wait.polls_until);
    if (wait.ns)
        *PUSH(&list->waits) = wait;
}

static void add_collectives(wait_list *list, const struct exchange *exchange)
{
    int64_t *latest = NEW(int64_t, exchange->collectives.count);

    EACH (member, &exchange->members)
        if (member_gives(&exchange->collectives.items[member->collective], member))
            latest[member->collective] = MAX(latest[member->collective], member->started.time);
    EACH (member, &exchange->members)
        if (member_takes(&exchange->collectives.items[member->collective], member))
            add(list, member->started.time, member->done, latest[member->collective],
                WAIT_COLLECTIVE);
    free(latest);
}

static void note_missing_partners(struct waits *waits, const struct exchange *exchange,
                                  const struct trace *trace)
{
    const struct trace_thread *threads = trace->threads.items;

    EACH (message, &exchange->messages) {
        if (message->received.known && !message->sent.known)
            waits[threads[message->received.thread].process].partial[WAIT_LATE_SENDER] = true;
        if (message->send_done.known && !message->taken)
            waits[threads[message->send_done.thread].process].partial[WAIT_LATE_RECEIVER] = true;
    }
    EACH (member, &exchange->members) {
        const struct collective *collective = &exchange->collectives.items[member->collective];
        if (collective->present < collective->size || collective->flow == FLOW_NONE)
            waits[threads[member->started.thread].process].partial[WAIT_COLLECTIVE] = true;
    }
}

static int by_call_longest_first(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;

    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
           : a->call != b->call   ? COMPARE(a->call, b->call)
                                  : COMPARE(b->ns, a->ns);
}

/* The longest of each call, by thread and time. */
static wait_list list_waits(const struct exchange *exchange)
{
    wait_list list = {.exchange = exchange};
    size_t kept = 0;

    EACH (message, &exchange->messages) {
        if (message->probed.known)
            add(&list, 0, message->probed, message->sent.time, WAIT_LATE_SENDER);
        else
            add(&list, message->posted.time, message->received, message->sent.time,
                WAIT_LATE_SENDER);
        add(&list, message->sent.time, message->send_done, message->posted.time,
            WAIT_LATE_RECEIVER);
    }
    add_collectives(&list, exchange);
    SORT(&list.waits, by_call_longest_first);
    EACH (wait, &list.waits)
        if (!kept || wait->thread != list.waits.items[kept - 1].thread ||
            wait->call != list.waits.items[kept - 1].call)
            list.waits.items[kept++] = *wait;
    list.waits.count = kept;
    return list;
}

poll_runs *waits_by_polls(const struct exchange *exchange, const struct trace *trace)
{
    poll_runs *threads = NEW(poll_runs, trace->threads.count);
    wait_list list = list_waits(exchange);

    EACH (wait, &list.waits)
        if (polls_between(&exchange->threads.items[wait->thread].polls, wait->polls_from,
                          wait->polls_until))
            polls_add(&threads[wait->thread], wait->polls_from, wait->polls_until);
    free(list.waits.items);
    return threads;
}

struct waits *waits_of(const struct exchange *exchange, const struct trace *trace)
{
    struct waits *waits = NEW(struct waits, trace->processes.count);
    wait_list list = list_waits(exchange);

    EACH (wait, &list.waits)
        waits[trace->threads.items[wait->thread].process].ns[wait->cause] += wait->ns;
    free(list.waits.items);
    note_missing_partners(waits, exchange, trace);
    if (clocks_count_unaligned(trace) || is_summary(trace))
        for (size_t i = 0; i < trace->processes.count; i++)
            memset(waits[i].partial, true, sizeof waits[i].partial);
    return waits;
}
