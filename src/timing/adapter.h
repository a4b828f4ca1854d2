/* What libtare offers its adapters beyond tare.h: probes with given times, other kinds of regions,
 * and records of their own.
 *
 * Ownership: texts and payloads are copied, and there is nothing to free.
 * Threads: any, and signal handlers, as in tare.h. tare_timing_rewind is for the set's own
 * thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "format/format.h"
#include "tare.h"

/* As tare_region. A name keeps the kind that it was first given. */
tare_region_t tare_region_of_kind(const char *name, enum trace_kind kind);

/* Has `added` called with the code of each timing event of each region that the program names from
 * now on, before the region runs. There is one watcher. */
void tare_timing_watch(void (*added)(int code));

/* Makes a running set of region events count from the start of its thread. */
struct tare_set;
void tare_timing_rewind(struct tare_set *set);

/* The probes' clock, in ticks. */
uint64_t tare_now(void);

/* As tare_begin and tare_end, for events that share one clock read or are known late. A time
 * before the thread's latest event is raised to it. */
void tare_begin_at(tare_region_t region, uint64_t ticks);
void tare_end_at(tare_region_t region, uint64_t ticks);

/* The same for a call that may find nothing to do, as MPI_Test; see polls.h. `caller` is the name
 * of its TRACE_CALLER, or 0. */
void tare_poll_begin(tare_region_t region, tare_region_t caller, uint64_t ticks);
void tare_poll_end(tare_region_t region, uint64_t ticks);

/* Does now the rare work that the region's next begin and end would need, as far as it is known. */
void tare_prepare(tare_region_t region);

/* Appends a record to this thread's trace, and returns false if there is none or `kind` is switched
 * off. A summary only counts sends. With `ticks` 0 it has the time of the thread's latest event,
 * and costs no clock read. */
bool tare_emit(enum trace_kind kind, uint64_t ticks, unsigned type, unsigned flags,
               const void *payload, size_t size);

/* Says that this thread has worked for tare since `ticks`, as in resolving a name, so that
 * compensation can take the time off. */
void tare_stalled_since(uint64_t ticks);

/* The calling thread's state, or NULL. It lasts until the program's own thread-exit destructors
 * have run once. */
struct thread *tare_thread_self(void);

/* Runs `work`, whose probes count as those of another thread. The caller keeps that thread from
 * running any of its own meanwhile. */
void tare_act_for(struct thread *thread, void (*work)(void *), void *argument);

/* Whether the calling thread's innermost open region is of this kind, recorded or not. */
bool tare_is_inside(enum trace_kind kind);

/* Registers libtare's fork handlers, if its constructor has not yet. */
void tare_watch_forks(void);

/* 1, 2, 3, ... over all adapters. */
uint64_t tare_unique_number(void);

/* Starts this process's trace if one is asked for, and returns whether there is one. */
bool tare_is_traced(void);

void tare_trace_rank(int rank, int ranks);
void tare_trace_property(const char *key, const char *value);
