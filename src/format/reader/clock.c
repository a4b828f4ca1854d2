#include "format/reader/clock.h"

#include <assert.h>
#include <stdbool.h>

static size_t knots_until(struct trace_clock clock, int64_t time, bool is_corrected)
{
    size_t low = 0, high = clock.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((is_corrected ? clock.knots[middle].corrected : clock.knots[middle].stored) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The piece that ends at the knot `next`. */
static struct trace_clock_piece piece_before(struct trace_clock clock, size_t next)
{
    struct trace_clock_piece piece = {.from = INT64_MIN, .until = INT64_MAX};

    assert(next <= clock.count);
    if (!clock.count)
        return piece;
    if (next == 0) {
        piece.origin = clock.knots[0];
        piece.until = piece.origin.stored;
        return piece;
    }
    piece.origin = clock.knots[next - 1];
    piece.from = piece.origin.stored;
    if (next == clock.count)
        return piece;
    struct trace_knot last = clock.knots[next];
    int64_t length = last.stored - piece.origin.stored;
    piece.until = last.stored;
    piece.drift = (double)(last.corrected - piece.origin.corrected - length) / (double)length;
    return piece;
}

struct trace_clock_piece trace_clock_piece(struct trace_clock clock, int64_t stored)
{
    return piece_before(clock, knots_until(clock, stored, false));
}

int64_t trace_corrected_time(struct trace_clock clock, int64_t stored)
{
    struct trace_clock_piece piece = trace_clock_piece(clock, stored);

    return trace_piece_time(&piece, stored);
}

int64_t trace_stored_time(struct trace_clock clock, int64_t corrected)
{
    struct trace_clock_piece piece = piece_before(clock, knots_until(clock, corrected, true));
    int64_t since = corrected - piece.origin.corrected;

    return piece.origin.stored + since - (int64_t)(piece.drift / (1 + piece.drift) * (double)since);
}
