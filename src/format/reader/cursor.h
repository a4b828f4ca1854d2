/* The state of a cursor. A thread_cursor turns one thread's records into events, and a trace_cursor
 * merges one or more of those by time.
 *
 * Ownership: a cursor owns its buffers until it is closed. An event's payload points into them.
 * Threads: the one that has the trace. */
#pragma once

#include "format/reader/team_log.h"
#include "format/teams.h"

struct open_region {
    int64_t begin;
    uint32_t name;
};

/* One of the events that a record stands for. */
struct queued_event {
    int64_t time;
    uint8_t type, flags;
    bool implied;
    uint32_t id; /* of a begin */
    uint32_t payload_size;
    const void *payload;
};

/* A record with REQUEST_WHOLE, until its call ends. */
struct whole_request {
    uint8_t type, flags; /* of its completion */
    struct trace_message message;
};

struct thread_cursor {
    struct scanner scanner;
    int64_t time, end; /* as stored */
    uint64_t types;
    struct trace_clock clock;
    struct trace_clock_piece piece;
    uint32_t thread, depth;
    ARRAY(struct open_region) stack;
    struct repeat *repeats; /* made when first needed */
    bool is_busy;           /* something comes before the next record */
    bool must_seek, done;
    int64_t from, to;  /* the window to seek */
    uint32_t caller;   /* the id of a TRACE_CALLER that comes next, or 0 */
    uint8_t closing;   /* the event that follows the ends of all open regions, or 0 */
    uint32_t restated; /* after a seek: the depth up to which begins are still to be given */

    struct queued_event queue[4]; /* the events of the latest record, if it has several */
    uint8_t queued, given;

    struct openmp_member member;   /* the latest that was stored */
    struct openmp_arrival arrival; /* in the latest team, followed or not */
    struct team_log log;
    uint32_t followed_depth; /* inside the task of a followed team; else 0 */
    bool found_team;

    struct whole_request requests[2]; /* one call may send and receive */
    uint32_t request_count, request_depth;

    /* Payloads of queued events. */
    uint64_t number;
    uint32_t given_caller;
    struct trace_message post;
};

/* One of the threads that a trace_cursor reads, and its next event. */
struct merged_thread {
    struct thread_cursor cursor;
    struct trace_event next;
};

struct trace_cursor {
    bool started;
    size_t count;            /* of `threads` */
    size_t waiting;          /* those that still have an event, and so are in the heap */
    struct heap_entry *heap; /* the earliest event first */
    struct merged_thread threads[];
};

/* For an event. Times must not go back. */
HOT int64_t corrected_time(struct thread_cursor *cursor, int64_t time)
{
    if (MOSTLY(!cursor->clock.count))
        return time;
    if (RARELY(time >= cursor->piece.until))
        cursor->piece = trace_clock_piece(cursor->clock, time);
    return trace_piece_time(&cursor->piece, time);
}

void thread_cursor_open(struct thread_cursor *cursor, struct trace *trace, uint32_t thread,
                        uint64_t types, size_t read_size);
int thread_cursor_next(struct thread_cursor *cursor, struct trace_event *event);
int thread_cursor_next_slowly(struct thread_cursor *cursor, struct trace_event *event);
void thread_cursor_close(struct thread_cursor *cursor);

/* implied.c. Each queues the events of a record at the cursor's time, and returns 0 or an error. */
int queue_step(struct thread_cursor *cursor, uint32_t word);
int queue_op(struct thread_cursor *cursor, uint32_t word);
int queue_run(struct thread_cursor *cursor, const struct scanned_record *record);
int queue_request(struct thread_cursor *cursor, const struct trace_event *whole);
int queue_end_of_call(struct thread_cursor *cursor, unsigned flags);
int queue_last_join(struct thread_cursor *cursor);

/* Makes the team that ran at `ticks` the latest. */
int follow_team(struct thread_cursor *cursor, uint64_t ticks);

/* What NAME_FOLLOWED stands for. */
static inline uint32_t followed_id(const struct thread_cursor *cursor, bool of_task)
{
    if (!cursor->found_team)
        return NAME_FOLLOWED;
    return of_task ? cursor->log.latest.task : cursor->log.latest.barrier;
}

/* window.c: moves to the window, and fills the stack. */
int seek_window(struct thread_cursor *cursor);
