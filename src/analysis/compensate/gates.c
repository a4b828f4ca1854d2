#include "analysis/compensate/gates.h"

struct waiting {
    struct waiting *next;
    struct waiter waiter;
};

struct gate {
    double moved;
    uint32_t arrivals, departures;
    uint32_t crowd, waiters; /* 0 until an arrival has told them */
    bool opens_next;
    struct waiting *waiting;
};

struct letter {
    enum {
        ARRIVES,
        WAITS,
        OPENS
    } kind;
    struct tie tie;
    struct waiter waiter;
    double moved;
};

HOT struct lists *table_for(const struct gates *gates, uint64_t key)
{
    return &gates->tables[gate_owner(key) % GATE_TABLES];
}

HOT struct list *gate_at(struct gates *gates, uint64_t key)
{
    struct list *entry = list_add(table_for(gates, key), (struct list_key){key, 0});

    if (!entry->first)
        *(struct gate *)(entry->first = pool_take(&gates->gates, sizeof(struct gate))) =
            (struct gate){.moved = -INFINITY};
    return entry;
}

HOT void remove_gate(struct gates *gates, struct list *entry)
{
    pool_give(&gates->gates, entry->first);
    list_remove(table_for(gates, entry->key.a), entry);
}

HOT bool is_open(const struct gate *gate)
{
    return gate->crowd && gate->arrivals >= gate->crowd;
}

static void wake(struct gates *gates, struct waiter waiter, double moved)
{
    if (waiter.share == shares.own)
        gates->wake(gates->context, waiter, moved);
    else
        POST(waiter.share, (struct letter){OPENS, .waiter = waiter, .moved = moved});
}

static void open_gate(struct gates *gates, struct list *entry)
{
    struct gate *gate = entry->first;

    for (struct waiting *waiting; (waiting = gate->waiting); gate->departures++) {
        gate->waiting = waiting->next;
        wake(gates, waiting->waiter, gate->moved);
        pool_give(&gates->waiters, waiting);
    }
    if (gate->departures >= gate->waiters)
        remove_gate(gates, entry);
}

void gates_arrive(struct gates *gates, const struct tie *tie, double moved)
{
    if (tie->share != shares.own)
        return POST(tie->share, (struct letter){ARRIVES, *tie, .moved = moved});
    uint64_t key = tie->gate;
    struct list *entry = gate_at(gates, key);
    struct gate *gate = entry->first;

    gate->crowd = tie->crowd;
    gate->waiters = tie->waiters;
    gate->opens_next = tie->kind == TIE_ARRIVES_AND_PASSES_ON;
    for (;; entry = gate_at(gates, key = next_gate_key(key)), gate = entry->first) {
        moved = gate->moved = greatest(gate->moved, moved);
        gate->arrivals++;
        if (!is_open(gate))
            return;
        bool opens_next = gate->opens_next;
        open_gate(gates, entry);
        if (!opens_next)
            return;
    }
}

bool gates_pass(struct gates *gates, const struct tie *tie, struct waiter waiter, double *moved)
{
    if (tie->share != shares.own) {
        POST(tie->share, (struct letter){WAITS, *tie, .waiter = waiter});
        return false;
    }
    struct list *entry = gate_at(gates, tie->gate);
    struct gate *gate = entry->first;

    if (is_open(gate)) {
        *moved = gate->moved;
        if (++gate->departures >= gate->waiters)
            remove_gate(gates, entry);
        return true;
    }
    struct waiting *waiting = pool_take(&gates->waiters, sizeof *waiting);
    *waiting = (struct waiting){gate->waiting, waiter};
    gate->waiting = waiting;
    return false;
}

double gates_latest(const struct gates *gates, uint64_t key)
{
    const struct list *entry = list_find(table_for(gates, key), (struct list_key){key, 0});

    return entry ? ((const struct gate *)entry->first)->moved : -INFINITY;
}

void gates_remove(struct gates *gates, uint64_t key)
{
    struct list *entry = list_find(table_for(gates, key), (struct list_key){key, 0});

    if (entry)
        remove_gate(gates, entry);
}

void gates_take_mail(struct gates *gates, struct mail mail)
{
    double moved;

    for (const struct letter *letter; (letter = mail_take(&mail, sizeof *letter));) {
        if (letter->kind == ARRIVES)
            gates_arrive(gates, &letter->tie, letter->moved);
        else if (letter->kind == OPENS)
            wake(gates, letter->waiter, letter->moved);
        else if (gates_pass(gates, &letter->tie, letter->waiter, &moved))
            wake(gates, letter->waiter, moved);
    }
}

void gates_free(struct gates *gates)
{
    for (size_t i = 0; i < GATE_TABLES; i++)
        free(gates->tables[i].entries);
    free(gates->tables);
    pool_free(&gates->gates);
    pool_free(&gates->waiters);
}
