/* A correction of one process's times, which a cursor can apply as it reads. A knot is one time as
 * it is stored and as it should be.
 *
 * Ownership: the knots are the caller's, and must outlive the cursors that use them.
 * Threads: any, since it only reads them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct trace_knot {
    int64_t stored, corrected;
};

/* Straight lines between knots, in which both times rise. Before the first and after the last, the
 * difference stays as it is there. With no knots, it changes nothing. */
struct trace_clock {
    struct trace_knot *knots;
    size_t count;
};

/* One of those lines. */
struct trace_clock_piece {
    int64_t from, until; /* stored times */
    struct trace_knot origin;
    double drift; /* the slope, less 1 */
};

struct trace_clock_piece trace_clock_piece(struct trace_clock clock, int64_t stored);

static inline int64_t trace_piece_time(const struct trace_clock_piece *piece, int64_t stored)
{
    int64_t since = stored - piece->origin.stored;

    return piece->origin.corrected + since + (int64_t)(piece->drift * (double)since);
}

int64_t trace_corrected_time(struct trace_clock clock, int64_t stored);

/* The other way, to within a few ns. */
int64_t trace_stored_time(struct trace_clock clock, int64_t corrected);
