/* The probes by which an OpenMP master logs its teams, and its workers "follow" that log, so that
 * they need not read memory that the master writes. format/teams.h describes the records. As in
 * inline.h, one that returns false has written nothing.
 *
 * Ownership: the log is part of the master's recording.
 * Threads: each acts on the calling thread, also in a signal handler. */
#pragma once

#include "format/teams.h"
#include "timing/inline.h"
#include "timing/tallies.h"

/* Handles for a worker's implicit task and last barrier, whose real names only the log has. */
enum {
    FOLLOWED_TASK = REGION_REFUSED + 1,
    FOLLOWED_BARRIER
};

/* For team_log: opens the log, or gives it a new chunk. */
struct tare_stream *tare_team_log_slowly(void);

/* Puts the names up to this one in the file. */
void tare_define(tare_region_t handle);

/* The calling thread's log, with room for a team; or NULL in a pause, and where the program keeps
 * totals, since its workers then need the joins themselves. */
HOT struct tare_stream *team_log(void)
{
    struct thread *thread = tare_this_thread;
    struct tare_stream *log = &thread->recording.teams;

    if (RARELY(!thread->traced || thread->has_no_team_log ||
               switched_off(thread, control_mask(KIND_OMP))))
        return NULL;
    return stream_has_room(log) ? log : tare_team_log_slowly();
}

HOT void log_fork(struct tare_stream *log, uint64_t team, tare_region_t task, tare_region_t barrier,
                  uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    if (RARELY(MAX(task, barrier) > thread->inline_names))
        tare_define(MAX(task, barrier));
    team_log_fork(log, team, task, barrier, ticks);
}

/* Whether it has begun the parallel region and logged its team, in three words. */
HOT bool inline_fork(tare_region_t region, uint64_t team, tare_region_t task, tare_region_t barrier,
                     uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    struct tare_stream *log = &thread->recording.teams;

    if (!stream_has_room(log) || RARELY(team != log->member.team + 1) ||
        !stream_is_near(log, ticks) || !begins_in_one_word(thread, MAX(task, barrier)) ||
        RARELY(!inline_step(&(struct step){STEP_FORK, region, .member.team = team}, ticks)))
        return false;
    team_log_next(log, task, barrier, ticks);
    return true;
}

/* Does nothing for a team that is not in the log, as in the child of a fork. */
HOT void log_join(uint64_t team, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;

    if (MOSTLY(thread->traced && thread->recording.teams.member.team == team))
        team_log_join(&thread->recording.teams, ticks);
}

/* For a worker: ends `idle`, and begins its implicit task. Of `member.team`, only the number of the
 * log is used. */
HOT bool inline_follow(struct openmp_member member, tare_region_t idle, uint64_t ticks)
{
    struct thread *thread = tare_this_thread;
    struct tare_stream *stream = &thread->recording.stream;

    if (RARELY(thread->probe_mode != PROBE_EVENTS))
        return false;
    probe_enter(thread);
    bool fits = stream_has_room(stream) && stream_may_follow(stream, member, ticks) &&
                MOSTLY(frame_is(thread->top, idle)) &&
                !switched_off(thread, control_mask(KIND_OMP) | control_mask(KIND_OMP_SYNC));
    if (!RARELY(!fits)) {
        thread->top->key = FOLLOWED_TASK | FRAME_NO_TOTALS;
        stream_put_follow(stream, ticks);
    }
    probe_leave(thread, PROBE_EVENTS);
    return fits;
}

/* Whether it has begun the last barrier of the team that it follows. */
HOT bool inline_begin_followed(uint64_t ticks)
{
    const struct thread *thread = tare_this_thread;

    return !RARELY(!thread->recording.stream.followed ||
                   thread->top->key != (FOLLOWED_TASK | FRAME_NO_TOTALS)) &&
           inline_push(KIND_OMP_SYNC, FOLLOWED_BARRIER, NAME_FOLLOWED, ticks);
}

/* Ends the followed task and its last barrier, whatever is open inside them, and begins `idle`. */
void tare_leave_followed(tare_region_t barrier, tare_region_t idle);

/* As tare_leave_followed. */
HOT void inline_leave(tare_region_t barrier, tare_region_t idle)
{
    struct thread *thread = tare_this_thread;
    struct tare_stream *stream = &thread->recording.stream;

    if (RARELY(thread->probe_mode != PROBE_EVENTS)) {
        tare_leave_followed(barrier, idle);
        return;
    }
    probe_enter(thread);
    if (RARELY(thread->top->key != (FOLLOWED_BARRIER | FRAME_NO_TOTALS) ||
               thread->top[-1].key != (FOLLOWED_TASK | FRAME_NO_TOTALS) ||
               !stream_has_room(stream))) {
        probe_leave(thread, PROBE_EVENTS);
        tare_leave_followed(barrier, idle);
        return;
    }
    thread->top--;
    thread->top->key = idle | FRAME_NO_TOTALS;
    stream_put_op(stream, OP_LEAVE, idle);
    probe_leave(thread, PROBE_EVENTS);
}

/* Whether it has recorded an arrival in one word. `arrival` lacks its team if that is followed. */
HOT bool inline_arrival(const struct openmp_arrival *arrival, bool is_followed)
{
    const struct tare_stream *stream = &tare_this_thread->recording.stream;
    bool is_latest = is_followed ? stream->followed != 0
                                 : !stream->followed && stream->member.team == arrival->member.team;

    return is_latest && stream_op_fits(arrival->ordinal) &&
           inline_op(KIND_OMP_SYNC, OP_ARRIVAL, arrival->ordinal);
}
