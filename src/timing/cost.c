#include "timing/cost.h"

#include "base/clock.h"
#include "format/stream.h"

enum {
    BATCHES = 7,
    PAIRS = 16,         /* of probes in one batch */
    WORDS = 12 * PAIRS, /* that their records may take */
    SPARE_WORDS = 64,   /* after the `low` of their stream */
    SUMS = 6,           /* in each round of run_additions */
    ROUNDS = 256,
    CYCLES = 512
};

static void run_regions(void)
{
    /* Through pointers, as a program calls them. */
    void (*volatile begin)(tare_region_t) = tare_begin;
    void (*volatile end)(tare_region_t) = tare_end;

    for (int i = 0; i < PAIRS; i++) {
        begin(1);
        end(1);
    }
}

static void run_records(void)
{
    for (int i = 0; i < PAIRS; i++) {
        tare_span_begin(1, i);
        tare_span_end(1, i);
    }
}

static void run_clock_reads(void)
{
    for (int i = 0; i < 2 * PAIRS; i++) {
        if (tare_clock_is_counter())
            clock_counter();
        else
            tare_clock_ticks();
    }
}

/* `register` keeps the sums out of memory even in a build without optimisation. */
static void run_additions(void)
{
    register uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, step = 1;

#pragma GCC unroll 8
    for (register int round = 0; round < ROUNDS; round++) {
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(step));
        a += step;
        b += step;
        c += step;
        d += step;
        e += step;
        f += step;
    }
}

static void run_cycles(void)
{
    register uint64_t sum = 0, step = 1;

#pragma GCC unroll 16
    for (register int round = 0; round < CYCLES; round++) {
        __asm__ volatile("" : "+r"(sum), "+r"(step));
        sum += step;
    }
    overlap_fence(); /* or the clock would be read before the chain ends */
}

static void run_fence(void)
{
    overlap_fence();
}

static void run_nothing(void)
{
}

/* The median leaves out the cold first batch and any that an interrupt hit. `run` may write to
 * `stream`. */
static uint64_t median_ticks(void (*run)(void), struct tare_stream *stream)
{
    uint32_t words[WORDS + SPARE_WORDS];
    uint64_t sorted[BATCHES];

    for (int batch = 0; batch < BATCHES; batch++) {
        stream->cursor = words;
        stream->low = words + WORDS;
        uint64_t start = stream->last = tare_clock_ticks();
        run();
        uint64_t ticks = tare_clock_ticks() - start;
        int place = batch;
        for (; place > 0 && sorted[place - 1] > ticks; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = ticks;
    }
    stream->cursor = stream->low = NULL;
    return sorted[BATCHES / 2];
}

/* Of each probe that `run` makes. */
static uint32_t milliticks(void (*run)(void), uint64_t idle)
{
    uint64_t ticks = median_ticks(run, &tare_this_thread->recording.stream);

    return ticks > idle ? 1000 * (ticks - idle) / (2 * PAIRS) : 0;
}

struct trace_cost cost_measure(const struct thread *like, bool fenced)
{
    static uint32_t nothing_off;
    struct trace_tally tallies[2] = {0};
    struct usage usage = {
        .begin_word = stream_begin_word(1), .totals = NO_TOTALS, .tally = &tallies[1]};
    struct usage *usages[] = {NULL, &usage};
    struct frame stack[3] = {{.key = FRAME_SENTINEL, .tally = &tallies[0], .weight = 1}};
    struct thread scratch = {
        .probe_mode = fenced ? PROBE_FENCED : like->usual_mode,
        .overlap.fenced = fenced ? UINT32_MAX : 0,
        .usual_mode = like->usual_mode,
        .started = true,
        .traced = like->traced,
        .writes_events = like->writes_events,
        .keeps_tallies = like->keeps_tallies,
        .defined_names = 1,
        .upkeep_due = UINT64_MAX,
        .flush_due = UINT64_MAX,
        .recording.has_spans = true,
        .top = stack,
        .bottom = stack,
        .limit = stack + 1,
        .usages = usages,
        .quick_usages = usages,
        .usage_count = 2,
        .control = &nothing_off,
        .recording.stream.file = like->recording.stream.file,
    };
    struct thread *caller = tare_this_thread;
    struct trace_cost cost = {0};

    tare_this_thread = &scratch;
    uint64_t idle = median_ticks(run_nothing, &scratch.recording.stream);
    cost.region_milliticks = milliticks(run_regions, idle);
    cost.clock_milliticks = fenced ? 0 : milliticks(run_clock_reads, idle);
    if (!fenced && like->writes_events && recorder_name_count())
        cost.record_milliticks = milliticks(run_records, idle);
    tare_this_thread = caller;
    return cost;
}

/* Of each of the `count` steps that `run` takes beyond those of `empty`. */
static uint32_t milliticks_each(void (*run)(void), void (*empty)(void), unsigned count)
{
    struct tare_stream unused;
    uint64_t idle = median_ticks(empty, &unused), ticks = median_ticks(run, &unused);

    return ticks > idle ? 1000 * (ticks - idle) / count : 0;
}

uint32_t cost_of_addition(void)
{
    return milliticks_each(run_additions, run_nothing, SUMS * ROUNDS);
}

uint32_t cost_of_cycle(void)
{
    return milliticks_each(run_cycles, run_fence, CYCLES);
}
