/* How a team's workers record their part without reading anything that their master writes.
 *
 * A master lists its outermost teams in a log, which is a stream of its own. The high half of such
 * a team's number is the number of that stream. An entry is the begin of the implicit task at the
 * fork, the begin of the last barrier at the same time, and one end at the join. A team's number is
 * that of the entry before it plus 1, unless an OPENMP_FORK comes first, as it does in each chunk.
 *
 * A worker "follows" a team: it keeps the master, the size and the index of its latest
 * OPENMP_MEMBER, leaves it to the reader to find the team in the log, and writes only:
 *
 *   OP_FOLLOW delta    ends its idling, begins the implicit task of the team that runs at this time
 *                      in the log, and is a member of it
 *   a begin of name 0  begins that team's last barrier
 *   OP_LEAVE name      ends the barrier and the task at the time of the join, and begins the name
 *
 * OP_ARRIVAL ordinal is an OPENMP_ARRIVAL in the stream's latest team, followed or not.
 *
 * Ownership: it writes to the caller's streams, and allocates nothing.
 * Threads: one at a time for each stream, which may be in a signal handler. */
#pragma once

#include "format/steps.h"
#include "format/stream.h"

enum {
    NAME_FOLLOWED = 0,
    TEAM_LOG_SHIFT = 32
};

/* The payload of TRACE_OPEN. The names of the open regions come after it, and the first
 * NAME_FOLLOWED among them is the implicit task. */
struct __attribute__((packed)) trace_open {
    struct openmp_member member;
    uint64_t followed;
};

HOT bool stream_may_step(const struct tare_stream *stream, uint64_t ticks)
{
    return !RARELY((ticks - stream->last) >> STEP_DELTA_BITS);
}

HOT void stream_put_step(struct tare_stream *stream, enum team_step step, uint32_t name,
                         uint64_t ticks)
{
    if (step == STEP_START) {
        stream->member.team++;
        stream->followed = 0;
    }
    stream_put_word(stream, step_word(step, name, 0), ticks);
}

/* Of `member.team`, only the number of the log is compared. */
HOT bool stream_may_follow(const struct tare_stream *stream, struct openmp_member member,
                           uint64_t ticks)
{
    return MOSTLY(stream_op_fits(ticks - stream->last) &&
                  !((stream->member.team ^ member.team) >> TEAM_LOG_SHIFT) &&
                  stream->member.size == member.size && stream->member.index == member.index);
}

HOT void stream_put_follow(struct tare_stream *stream, uint64_t ticks)
{
    stream->followed = ticks;
    stream_put_word(stream, stream_op_word(OP_FOLLOW, 0), ticks);
}

static inline void team_log_open(struct tare_stream *log, struct tare_file *file, uint64_t ticks)
{
    tare_stream_open(log, file, 0, ticks);
    log->magic = CHUNK_TEAMS;
}

/* For a team that comes next in the log, soon after the last, and whose names fit one word. */
HOT void team_log_next(struct tare_stream *log, uint32_t task, uint32_t barrier, uint64_t ticks)
{
    log->member.team++;
    stream_put_word(log, stream_begin_word(task), ticks);
    stream_publish(log, stream_begin_word(barrier), 1);
}

/* There is room. The log keeps its latest team in `member`. */
HOT void team_log_fork(struct tare_stream *log, uint64_t team, uint32_t task, uint32_t barrier,
                       uint64_t ticks)
{
    if (RARELY(team != log->member.team + 1 || log->cursor == stream_first_word(log))) {
        tare_stream_put(log, log->last, OPENMP_FORK, 0, &(uint64_t){team}, sizeof team);
        log->member.team = team - 1;
    }
    if (stream_is_near(log, ticks) && MOSTLY((task | barrier) <= STREAM_WORD_NAMES)) {
        team_log_next(log, task, barrier, ticks);
        return;
    }
    log->member.team = team;
    tare_stream_begin(log, ticks, task);
    tare_stream_begin(log, ticks, barrier);
}

HOT void team_log_join(struct tare_stream *log, uint64_t ticks)
{
    uint64_t delta = ticks - log->last;

    if (RARELY(delta >> END_DELTA_BITS)) {
        tare_stream_end(log, ticks, 0);
        return;
    }
    stream_put_end(log, ticks);
}
