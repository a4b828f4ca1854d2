#include "analysis/edges/threads.h"

#include <assert.h>
#include <math.h>

#include "analysis/pass.h"

/* A thread has at most one wait. */
struct open_wait {
    struct threads_wait record;
    enum threads_construct construct;
    enum threads_outcome outcome;
    struct point start, partner;
    bool has_signal;          /* its partner is a signal, which may have woken another waiter */
    struct point latest_wake; /* of its condition variable */
    bool is_alone;            /* at its barrier */
    uint64_t wait_group;      /* of that round; else 0 */
    struct thread_state *previous, *next; /* among the waiters for its object */
};

/* What a thread has last done with a lock that others wait for. */
struct lock_use {
    uint64_t object;
    double waited_from; /* if it has waited since its latest unlock; else NAN */
    double unlocked_at; /* or NAN */
};

struct thread_state {
    uint32_t number;
    uint64_t events;
    uint64_t object; /* its pthread_t */
    struct point end;
    bool is_waiting;
    struct open_wait wait;
    struct lock_use lock;
};

/* Runs a statement with each `waiter` for an object. */
#define EACH_WAITER(threads, key)                                                                  \
    for (struct thread_state *waiter = value_of(&(threads)->waiters, key); waiter;                 \
         waiter = waiter->wait.next)

static void *value_of(const struct lists *table, struct list_key key)
{
    const struct list *entry = list_find(table, key);

    return entry ? entry->first : NULL;
}

/* Both kinds of lock are one here, since an unlock does not say which it is. */
static struct list_key key_of(uint64_t object, enum threads_construct construct)
{
    return (struct list_key){object, construct == THREADS_RWLOCK ? THREADS_MUTEX : construct};
}

static struct list_key key_of_wait(const struct open_wait *wait)
{
    return key_of(wait->record.object, wait->construct);
}

static struct point point_in(const struct thread_state *thread, int64_t time)
{
    return point_at((double)time, thread->number, thread->events);
}

static void enqueue(struct threads *threads, struct thread_state *thread)
{
    struct list *queue = list_add(&threads->waiters, key_of_wait(&thread->wait));

    thread->wait.previous = queue->last;
    if (thread->wait.previous)
        thread->wait.previous->wait.next = thread;
    else
        queue->first = thread;
    queue->last = thread;
    thread->is_waiting = true;
}

static void dequeue(struct threads *threads, struct thread_state *thread)
{
    struct list *queue = list_probe(&threads->waiters, key_of_wait(&thread->wait));
    struct thread_state *previous = thread->wait.previous, *next = thread->wait.next;

    assert(thread->is_waiting && queue->first);
    thread->is_waiting = false;
    if (!previous && !next) {
        list_remove(&threads->waiters, queue);
        return;
    }
    if (previous)
        previous->wait.next = next;
    else
        queue->first = next;
    if (next)
        next->wait.previous = previous;
    else
        queue->last = previous;
}

/* The waiters of the open round are the last of the queue, and have no partner yet. */
static void arrive(struct threads *threads, struct open_wait *wait)
{
    /* The wait groups of OpenMP's teams are of the same kind, and have lower numbers than this. */
    const uint64_t after_teams = UINT64_C(1) << 37;
    const struct thread_state *previous = wait->previous;

    if (previous && !is_known(previous->wait.partner)) {
        wait->wait_group = previous->wait.wait_group;
    } else {
        threads->rounds++;
        wait->wait_group =
            wait_group_key(WAIT_GROUP_OF_TEAM, threads->process, after_teams + threads->rounds);
    }
    if (threads->consumer->arrival)
        threads->consumer->arrival(
            threads->consumer->context,
            &(struct arrival){.point = wait->start,
                              .wait_group = {wait->wait_group, partitions.own}});
}

static bool is_at_wait_group(const struct thread_state *thread, uint64_t wait_group)
{
    return thread && thread->wait.wait_group == wait_group;
}

static void begin_wait(struct threads *threads, struct thread_state *thread,
                       const struct trace_event *event)
{
    struct open_wait wait = {.construct = event->flags, .start = point_in(thread, event->time)};

    if (thread->is_waiting || event->flags >= THREADS_CONSTRUCTS || !PAYLOAD(event, &wait.record))
        return;
    if (wait.construct == THREADS_JOIN) {
        const struct thread_state *joined =
            value_of(&threads->by_object, (struct list_key){wait.record.object, 0});
        if (joined)
            wait.partner = joined->end;
    }
    thread->wait = wait;
    enqueue(threads, thread);
    if (wait.construct == THREADS_BARRIER)
        arrive(threads, &thread->wait);
}

static struct lock_use *use_of(struct thread_state *thread, uint64_t object)
{
    if (thread->lock.object != object)
        thread->lock = (struct lock_use){.object = object, .waited_from = NAN, .unlocked_at = NAN};
    return &thread->lock;
}

/* A lock may have many holders during one wait, but an edge has one partner. A later holder
 * explains the time for which it has held the lock, and the time for which it has itself waited,
 * since its own edge leads further back. It becomes the partner if that adds more of the wait than
 * it leaves unexplained, or if the holders take turns and its own was not brief. */
static bool takes_over(const struct open_wait *wait, const struct lock_use *use,
                       struct point unlock)
{
    const double brief_fraction = 0.1;

    if (!is_known(wait->partner) || thread_of(wait->partner) == thread_of(unlock))
        return true;
    double added = unlock.time - wait->partner.time;
    double hidden = fmin(use->waited_from, wait->partner.time) - wait->start.time;
    bool has_held_before = use->unlocked_at >= wait->start.time;
    return added >= hidden ||
           (has_held_before && added > brief_fraction * (unlock.time - wait->start.time));
}

static void unlock(struct threads *threads, struct thread_state *thread, uint64_t object,
                   struct point now)
{
    struct lock_use *use = use_of(thread, object);

    EACH_WAITER (threads, key_of(object, THREADS_MUTEX))
        if (waiter != thread && takes_over(&waiter->wait, use, now))
            waiter->wait.partner = now;
    *use = (struct lock_use){.object = object, .waited_from = NAN, .unlocked_at = now.time};
}

/* To the earliest waiter that could have got it, and has no other. */
static void give_signal(struct threads *threads, struct list_key key, struct point signal)
{
    EACH_WAITER (threads, key) {
        if (!is_known(waiter->wait.partner) && waiter->wait.start.time <= signal.time) {
            waiter->wait.partner = signal;
            waiter->wait.has_signal = true;
            return;
        }
    }
}

static void wake(struct threads *threads, struct thread_state *thread,
                 const struct trace_event *event, uint64_t object)
{
    struct point now = point_in(thread, event->time);
    struct list_key key = key_of(object, THREADS_CONDITION);

    if (event->flags == WAKE_UNLOCK) {
        unlock(threads, thread, object, now);
        return;
    }
    if (event->flags == WAKE_SIGNAL)
        give_signal(threads, key, now);
    EACH_WAITER (threads, key) {
        waiter->wait.latest_wake = now;
        if (event->flags == WAKE_BROADCAST && !is_known(waiter->wait.partner))
            waiter->wait.partner = now;
    }
}

/* A signal need not wake the earliest waiter. Which one it has woken shows only now. */
static struct point signal_for(struct threads *threads, const struct open_wait *wait)
{
    if (is_known(wait->partner))
        return wait->partner;
    EACH_WAITER (threads, key_of_wait(wait)) {
        struct point signal = waiter->wait.partner;
        if (waiter->wait.has_signal && signal.time >= wait->start.time) {
            waiter->wait.partner = (struct point){0};
            waiter->wait.has_signal = false;
            return signal;
        }
    }
    return wait->latest_wake;
}

/* The first to leave closes the round. Those that have a partner already are of an earlier one. */
static void close_round(struct threads *threads, struct list_key key)
{
    struct point last = {0};
    size_t members = 0;

    EACH_WAITER (threads, key) {
        if (!is_known(waiter->wait.partner)) {
            last = waiter->wait.start;
            members++;
        }
    }
    EACH_WAITER (threads, key) {
        if (!is_known(waiter->wait.partner)) {
            waiter->wait.partner = last;
            waiter->wait.is_alone = members == 1;
        }
    }
}

/* Where no unlock was seen, the partner is the thread that held the mutex when the wait began. */
static struct point holder_for(const struct threads *threads, const struct thread_state *thread,
                               int64_t now)
{
    const struct thread_state *holder =
        value_of(&threads->by_tid, (struct list_key){(uint32_t)thread->wait.record.holder, 0});

    if (is_known(thread->wait.partner) || !holder || holder == thread)
        return thread->wait.partner;
    /* A robust mutex passes on when its holder ends. */
    return is_known(holder->end) ? holder->end : point_in(holder, now);
}

static struct point partner_of(struct threads *threads, struct thread_state *thread, int64_t now)
{
    const struct open_wait *wait = &thread->wait;
    bool gave_up = wait->outcome == OUTCOME_GAVE_UP;

    switch (wait->construct) {
    case THREADS_CONDITION:
        if (!gave_up)
            return signal_for(threads, wait);
        if (wait->has_signal)
            give_signal(threads, key_of_wait(wait), wait->partner);
        return (struct point){0};
    case THREADS_BARRIER:
        if (!is_known(wait->partner))
            close_round(threads, key_of_wait(wait));
        /* glibc makes the last arrival the serial thread. So if the only one in the trace is not
         * that, the last is missing. */
        if (wait->is_alone && wait->outcome != OUTCOME_SERIAL)
            return (struct point){0};
        return wait->partner;
    case THREADS_JOIN:
        return gave_up ? (struct point){0} : wait->partner;
    default:
        use_of(thread, wait->record.object)->waited_from = gave_up ? NAN : wait->start.time;
        return holder_for(threads, thread, now);
    }
}

static void end_wait(struct threads *threads, struct thread_state *thread,
                     const struct trace_event *event)
{
    static const enum wait_cause causes[] = {[THREADS_MUTEX] = WAIT_MUTEX,
                                             [THREADS_RWLOCK] = WAIT_MUTEX,
                                             [THREADS_CONDITION] = WAIT_CONDITION,
                                             [THREADS_BARRIER] = WAIT_THREAD_BARRIER,
                                             [THREADS_JOIN] = WAIT_JOIN};
    const struct open_wait *wait = &thread->wait;
    struct edge edge = {.start = wait->start,
                        .end = point_in(thread, event->time),
                        .since = wait->start.time,
                        .cause = causes[wait->construct],
                        .name = event->name,
                        .waited = (double)event->time - wait->start.time};

    if (!(event->flags & END_UNFINISHED))
        edge.partner = partner_of(threads, thread, event->time);
    if (is_known(edge.partner))
        edge.lost = fmax(edge.partner.time - edge.start.time, 0);
    else
        edge.lacks_partner = wait->outcome != OUTCOME_GAVE_UP || edge.cause == WAIT_MUTEX;
    if (wait->wait_group) {
        edge.wait_group = (struct wait_group_name){wait->wait_group, partitions.own};
        edge.is_bound = is_known(edge.partner);
        edge.is_last = !is_at_wait_group(wait->previous, wait->wait_group) &&
                       !is_at_wait_group(wait->next, wait->wait_group);
    }
    dequeue(threads, thread);
    threads->consumer->edge(threads->consumer->context, &edge);
}

static void create(struct threads *threads, uint64_t number, struct point now)
{
    struct list *entry = list_add(&threads->creations, (struct list_key){number, 0});

    if (!entry->first)
        entry->first = NEW(struct point, 1);
    *(struct point *)entry->first = now;
}

static void start_thread(struct threads *threads, struct thread_state *thread,
                         struct threads_start start, struct point now)
{
    struct list *creation = list_find(&threads->creations, (struct list_key){start.number, 0});
    struct edge edge = {.start = now,
                        .end = now,
                        .since = now.time,
                        .cause = WAIT_START,
                        .name = TRACE_NO_NAME,
                        .lacks_partner = !creation};

    if (creation) {
        edge.partner = *(struct point *)creation->first;
        free(creation->first);
        list_remove(&threads->creations, creation);
    }
    thread->object = start.object;
    list_add(&threads->by_object, (struct list_key){start.object, 0})->first = thread;
    threads->consumer->edge(threads->consumer->context, &edge);
}

/* A pthread_t is used again. The end from before a join's begin may be that of an earlier thread,
 * and any but the first after it that of a later one. */
static void end_thread(struct threads *threads, struct thread_state *thread, struct point now)
{
    thread->end = now;
    EACH_WAITER (threads, key_of(thread->object, THREADS_JOIN))
        if (!is_known(waiter->wait.partner) || waiter->wait.partner.time < waiter->wait.start.time)
            waiter->wait.partner = now;
}

static struct thread_state *state_of(struct threads *threads, uint32_t number)
{
    const struct trace_process *process = &threads->trace->processes.items[threads->process];

    if (!threads->states)
        threads->states = NEW(struct thread_state, process->thread_count);
    struct thread_state *thread = &threads->states[number - process->first_thread];
    if (!thread->events) {
        uint32_t tid = threads->trace->threads.items[number].tid;
        thread->number = number;
        list_add(&threads->by_tid, (struct list_key){tid, 0})->first = thread;
    }
    return thread;
}

void threads_add(struct threads *threads, const struct trace_event *event)
{
    if (!is_type(event->type, THREADS_READ_TYPES))
        return;
    struct thread_state *thread = state_of(threads, event->thread);
    struct threads_start start;
    uint64_t number;

    thread->events++;
    if (event->type == TRACE_END) {
        if (thread->is_waiting && threads->trace->names.items[event->name].kind == KIND_PTHREAD)
            end_wait(threads, thread, event);
    } else if (event->type == THREADS_WAIT) {
        begin_wait(threads, thread, event);
    } else if (event->type == THREADS_OUTCOME) {
        thread->wait.outcome = event->flags;
    } else if (event->type == THREADS_WAKE && PAYLOAD(event, &number)) {
        wake(threads, thread, event, number);
    } else if (event->type == THREADS_CREATE && PAYLOAD(event, &number)) {
        create(threads, number, point_in(thread, event->time));
    } else if (event->type == THREADS_START && PAYLOAD(event, &start)) {
        start_thread(threads, thread, start, point_in(thread, event->time));
    } else if (event->type == TRACE_THREAD_END) {
        end_thread(threads, thread, point_in(thread, event->time));
    }
}

void threads_free(struct threads *threads)
{
    EACH_LIST (creation, &threads->creations)
        free(creation->first);
    free(threads->states);
    free(threads->waiters.entries);
    free(threads->creations.entries);
    free(threads->by_tid.entries);
    free(threads->by_object.entries);
}
