#include "analysis/waits.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/clocks.h"

struct wait {
    uint32_t thread;
    enum wait_cause cause;
    int64_t call, ns;
};

typedef ARRAY(struct wait) wait_list;

/* A partner that started after the call had ended was not waited for. Polls count as if they had
 * come right before the call, but none from before the operation had `started`. */
static void add(wait_list *list, int64_t started, struct message_point done, int64_t partner,
                enum wait_cause cause)
{
    int64_t begin = MIN(done.call, MAX(done.call - done.polled, started));

    if (done.known && partner > begin && partner <= done.time)
        *PUSH(list) = (struct wait){done.thread, cause, done.call, partner - begin};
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

struct waits *waits_of(const struct exchange *exchange, const struct trace *trace)
{
    struct waits *waits = NEW(struct waits, trace->processes.count);
    wait_list list = {0};

    EACH (message, &exchange->messages) {
        add(&list, message->probed.known ? 0 : message->posted.time,
            message->probed.known ? message->probed : message->received, message->sent.time,
            WAIT_LATE_SENDER);
        add(&list, message->sent.time, message->send_done, message->posted.time,
            WAIT_LATE_RECEIVER);
    }
    add_collectives(&list, exchange);
    SORT(&list, by_call_longest_first);
    EACH (wait, &list)
        if (wait == list.items || wait->thread != wait[-1].thread || wait->call != wait[-1].call)
            waits[trace->threads.items[wait->thread].process].ns[wait->cause] += wait->ns;
    free(list.items);
    note_missing_partners(waits, exchange, trace);
    if (clocks_count_unaligned(trace) || is_summary(trace))
        for (size_t i = 0; i < trace->processes.count; i++)
            memset(waits[i].partial, true, sizeof waits[i].partial);
    return waits;
}
