/* Writes a thread's records off the hot path: names, new chunks, the cost of probes, and stalls. A
 * stall is time that tare itself has taken, which compensation later takes off.
 *
 * Ownership: payloads are copied into the thread's stream.
 * Threads: the thread itself, inside a probe, also in a signal handler. */
#pragma once

#include "timing/thread.h"

/* These two need the lock: for a thread's first probe, and for its first use of a region. */
void tracing_start(struct thread *thread, uint64_t since);
void tracing_prepare(struct thread *thread, struct usage *usage);

/* Puts the name in the file. Where that fails, the thread drops its events from here on. */
void tracing_define(struct thread *thread, tare_region_t handle);

/* Changes chunks if this one is nearly full, so that the stall falls outside the next region. */
void tracing_make_room(struct thread *thread, size_t payload_size);

/* For a caller that writes the record itself: makes room, and records any stall before `now`. */
void tracing_before_event(struct thread *thread, uint64_t now, size_t payload_size);

/* Each returns the time that it recorded, which is never before the thread's previous one. */
uint64_t tracing_begin(struct thread *thread, tare_region_t region, uint64_t now);
uint64_t tracing_end(struct thread *thread, uint64_t now, unsigned flags);

void tracing_put(struct thread *thread, uint64_t now, unsigned type, unsigned flags,
                 const void *payload, size_t size);

/* It has the time of the latest event. */
void tracing_put_op(struct thread *thread, enum trace_op op, uint32_t value);

/* As tare_stream_start_run. */
struct trace_run *tracing_start_run(struct thread *thread, uint64_t now, tare_region_t name);

/* Renews the file's anchor, and stores what is not mapped, if those are due. */
void tracing_upkeep(struct thread *thread, uint64_t now);

/* After the last fenced probe; see overlap.h. */
void tracing_end_burst(struct thread *thread);

/* Notes that the time from `since` to now was tare's. */
void tracing_stalled(struct thread *thread, uint64_t since);

/* After a probe was cut off halfway: the stream may lack its record, so it ends, and a new one
 * starts with none of the open regions. */
void tracing_abandon(struct thread *thread);
