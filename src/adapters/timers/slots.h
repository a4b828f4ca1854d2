/* The shared memory through which libtare-timers gives its samples to `tare record`. Slots are
 * independent of each other, so a writer that is killed halfway stops nobody.
 *
 * Ownership: `tare record` makes the memory. Each process maps it, and never unmaps it.
 * Threads: any number of threads and signal handlers write, in any process, and one thread
 * reads. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Its value is "PATH NAME". PATH is a descriptor of the memory in /proc, and is ours only if its
 * link holds NAME: launchers carry the variable to other nodes. */
#define TIMERS_VARIABLE "TARE_TIMERS"

/* What a slot holds. */
enum timer_message_type {
    TIMER_FREE,
    TIMER_BUSY, /* a writer is filling it in */
    TIMER_SAMPLE,
    TIMER_EXECUTED,
    TIMER_FORKED,
    TIMER_MAPPED, /* at the start: a short process is gone before anyone can read /proc */
    TIMER_THREAD_ENDED
};

struct timer_message {
    int32_t pid, tid, parent;
    uint32_t periods;               /* that a sample stands for */
    uint64_t time;                  /* on CLOCK_MONOTONIC_RAW */
    uint64_t address, size, offset; /* of a mapping; a sample has only the address */
    char text[200];                 /* a program's name, or a path */
};

struct timer_slot {
    _Atomic uint32_t type; /* stored last */
    struct timer_message message;
};

struct timer_slots {
    uint64_t period_ns;
    _Atomic uint64_t taken; /* rises with each message, and chooses its slot */
    _Atomic uint64_t lost;  /* periods that have no sample */
    struct timer_slot slots[8192];
};
