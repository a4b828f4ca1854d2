/* Expands the records that stand for several events, into the cursor's queue. */
#include <sys/param.h>

#include "format/reader/cursor.h"

/* Only the first event of a record has cost a probe, so the others are `implied`. In a file of
 * version 1 none is, which keeps its reports as they were. */
static struct queued_event *queue(struct thread_cursor *cursor, unsigned type)
{
    bool implied = cursor->queued && cursor->scanner.file->has_ops;

    cursor->is_busy = true;
    cursor->queue[cursor->queued] =
        (struct queued_event){.time = cursor->time, .type = type, .implied = implied};
    return &cursor->queue[cursor->queued++];
}

static struct queued_event *queue_record(struct thread_cursor *cursor, unsigned type,
                                         const void *payload, size_t size)
{
    struct queued_event *event = queue(cursor, type);

    event->payload = payload;
    event->payload_size = size;
    return event;
}

static void queue_member(struct thread_cursor *cursor)
{
    queue_record(cursor, OPENMP_MEMBER, &cursor->arrival.member, sizeof cursor->arrival.member);
}

int queue_step(struct thread_cursor *cursor, uint32_t word)
{
    enum team_step step = step_of(word);

    for (unsigned i = 0; i < step_ends(step, cursor->member); i++)
        queue(cursor, TRACE_END);
    if (step != STEP_JOIN)
        queue(cursor, TRACE_BEGIN)->id = step_name(word);
    if (step == STEP_FORK) {
        cursor->number = cursor->member.team + 1;
        queue_record(cursor, OPENMP_FORK, &cursor->number, sizeof cursor->number);
    } else if (step == STEP_START) {
        cursor->member.team++;
        cursor->arrival.member = cursor->member;
        queue_member(cursor);
    }
    return 0;
}

int follow_team(struct thread_cursor *cursor, uint64_t ticks)
{
    int found =
        team_log_find(&cursor->log, &cursor->scanner, cursor->member.team >> TEAM_LOG_SHIFT, ticks);

    cursor->found_team = found > 0;
    cursor->arrival.member = cursor->member;
    cursor->arrival.member.team = cursor->log.latest.team;
    if (!cursor->found_team)
        cursor->arrival.member.size = 0;
    return MIN(found, 0);
}

static int queue_follow(struct thread_cursor *cursor)
{
    int error = follow_team(cursor, cursor->scanner.ticks);

    cursor->followed_depth = cursor->depth;
    queue(cursor, TRACE_END);
    queue(cursor, TRACE_BEGIN)->id = followed_id(cursor, true);
    if (cursor->found_team)
        queue_member(cursor);
    return error;
}

/* Whether the join is known. If so, the cursor is at its time, and the two ends are queued. */
static int queue_join(struct thread_cursor *cursor)
{
    int error = cursor->found_team ? team_log_read_join(&cursor->log) : 0;

    if (error || !cursor->found_team || !cursor->log.latest.join)
        return error;
    int64_t join = file_time(cursor->scanner.file, cursor->log.latest.join);
    cursor->time = MIN(MAX(join, cursor->time), cursor->end);
    queue(cursor, TRACE_END)->implied = true;
    queue(cursor, TRACE_END);
    return 1;
}

static int queue_leave(struct thread_cursor *cursor, uint32_t idle)
{
    int joined = queue_join(cursor);

    for (int i = 0; !joined && i < 2; i++)
        queue(cursor, TRACE_END)->flags = END_UNFINISHED;
    queue(cursor, TRACE_BEGIN)->id = idle;
    cursor->followed_depth = 0;
    return MIN(joined, 0);
}

/* A worker that was never woken again has still left its barrier. */
int queue_last_join(struct thread_cursor *cursor)
{
    bool is_in_barrier = cursor->followed_depth && cursor->depth == cursor->followed_depth + 1 &&
                         cursor->stack.items[cursor->depth - 1].name ==
                             file_name(cursor->scanner.file, followed_id(cursor, false));

    cursor->followed_depth = 0;
    int joined = is_in_barrier ? queue_join(cursor) : 0;
    return MIN(joined, 0);
}

int queue_op(struct thread_cursor *cursor, uint32_t word)
{
    uint32_t value = word % (1 << OP_VALUE_BITS);

    switch ((word ^ WORD_OP) >> OP_VALUE_BITS) {
    case OP_FOLLOW:
        return queue_follow(cursor);
    case OP_LEAVE:
        return queue_leave(cursor, value);
    case OP_ARRIVAL:
        cursor->arrival.ordinal = value;
        queue_record(cursor, OPENMP_ARRIVAL, &cursor->arrival, sizeof cursor->arrival)->implied =
            true;
        return 0;
    default:
        return 0;
    }
}

int queue_run(struct thread_cursor *cursor, const struct scanned_record *record)
{
    struct trace_run run;

    memcpy(&run, record->payload, sizeof run);
    if (!run.calls)
        return 0;
    queue(cursor, TRACE_BEGIN)->id = run.name;
    cursor->time += (int64_t)MIN(run.ticks * cursor->scanner.file->ns_per_tick,
                                 (double)(cursor->end - cursor->time));
    cursor->number = run.calls;
    queue_record(cursor, TRACE_CALLS, &cursor->number, sizeof cursor->number);
    queue(cursor, TRACE_END)->implied = false;
    return 0;
}

int queue_request(struct thread_cursor *cursor, const struct trace_event *whole)
{
    bool is_collective = whole->type == TRACE_MPI_COLLECTIVE;
    struct trace_collective collective;

    if (whole->payload_size < (is_collective ? sizeof collective : sizeof(struct trace_message)))
        return scanner_corrupt(&cursor->scanner, "a record is too short for its type");
    if (cursor->request_depth != cursor->depth ||
        cursor->request_count == COUNT_OF(cursor->requests))
        cursor->request_count = 0;
    struct queued_event *start =
        queue_record(cursor, whole->type, whole->payload, whole->payload_size);
    start->flags = whole->flags & ~REQUEST_WHOLE;
    struct whole_request *request = &cursor->requests[cursor->request_count++];
    request->type = whole->type == TRACE_MPI_RECEIVE ? TRACE_MPI_RECEIVE : TRACE_MPI_DONE;
    request->flags = REQUEST_BLOCKING | (is_collective ? REQUEST_COLLECTIVE : 0);
    if (is_collective) {
        memcpy(&collective, whole->payload, sizeof collective);
        request->message.request = collective_request(collective);
    } else {
        memcpy(&request->message, whole->payload, sizeof request->message);
    }
    if (whole->type == TRACE_MPI_RECEIVE) {
        memcpy(&cursor->post, whole->payload, sizeof cursor->post);
        cursor->post.bytes = 0;
        start->type = TRACE_MPI_POST;
        start->payload = &cursor->post;
        start->payload_size = sizeof cursor->post;
    }
    cursor->request_depth = cursor->depth;
    return 0;
}

int queue_end_of_call(struct thread_cursor *cursor, unsigned flags)
{
    for (uint32_t i = 0; i < cursor->request_count; i++) {
        const struct whole_request *request = &cursor->requests[i];
        struct queued_event *event =
            queue_record(cursor, request->type, &request->message,
                         request->type == TRACE_MPI_DONE ? sizeof request->message.request
                                                         : sizeof request->message);
        event->flags = request->flags;
        event->implied = true;
    }
    cursor->request_count = 0;
    struct queued_event *end = queue(cursor, TRACE_END);
    end->flags = flags;
    end->implied = false;
    return 0;
}
