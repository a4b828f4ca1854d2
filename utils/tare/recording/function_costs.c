#include "function_costs.h"

#include <assert.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cost.h"
#include "symbols/filter.h"

enum {
    EVENTS_MAX = 1 << 26, /* about a second */
    SHORT_NS = 1000,
    REGION_BYTES = 4, /* of a begin or an end in the file */
    RECORD_BYTES = 8, /* of any other event, without its payload */
};

/* What probes may still add to the program's own time, once the hot functions are left out. Those
 * of short functions cost far more than is stored, since they also hinder the optimiser. */
#define TOLERATED 0.02
#define TOLERATED_IF_SHORT 0.003

/* A function that takes less of the time is not missed. */
#define NOTICEABLE 0.001

/* The estimate may exceed the run. The program's own time is taken to be at least this much. */
#define OWN_FRACTION_MIN 0.05

/* What has been read of one thread. */
struct thread_cost {
    uint64_t events, bytes;
    double cost;   /* ns, of function probes */
    int64_t until; /* the time of the last event that was read */
    bool is_cut;   /* it has more events than were read */
};

bool is_of_standard_library(const char *name)
{
    static const char *const starts[] = {
        "std::", "__gnu_cxx::", "operator new(unsigned long, void*"};

    name = tare_name_after_type(name);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* A thinned thread has run its probes for the calls that it left out, too. */
static void add_tallies(struct thread_cost *sums, const struct trace_thread *thread,
                        double probe_ns, struct traced_function *by_name)
{
    *sums = (struct thread_cost){.events = sums->events, .until = thread->end};
    EACH (tally, &thread->tallies) {
        if (!by_name[tally->name].name)
            continue;
        by_name[tally->name].calls += tally->calls;
        by_name[tally->name].ns += (double)tally->total_ns;
        sums->cost += 2 * probe_ns * (double)tally->calls;
    }
}

static int read_thread(struct thread_cost *sums, struct trace *trace, uint32_t index, uint64_t most,
                       struct traced_function *by_name)
{
    const struct trace_thread *thread = &trace->threads.items[index];
    struct trace_cursor *cursor = must(trace_read_thread(trace, index, ALL_TYPES));
    struct thread_costs thread_costs = thread_costs_for(trace, trace->processes.items);
    ARRAY(double) stalled_at_begin = {0}; /* a stall would make a short function look long */
    double stalled = 0, probes = 0;
    struct trace_event event;
    int result;

    while ((result = trace_next(cursor, &event)) > 0) {
        sums->events++;
        if (sums->events > most)
            break;
        double cost = thread_costs_charge(&thread_costs, &event);
        bool is_region = event.type == TRACE_BEGIN || event.type == TRACE_END;
        sums->bytes += is_region ? REGION_BYTES : RECORD_BYTES + event.payload_size;
        sums->until = event.time;
        if (event.type == TRACE_STALL)
            stalled += (double)event.duration;
        if (!is_region || !by_name[event.name].name || thread->tallies.count)
            continue;
        sums->cost += cost;
        probes++;
        double *at_begin = AT(&stalled_at_begin, event.depth);
        if (event.type == TRACE_BEGIN) {
            *at_begin = stalled;
        } else {
            by_name[event.name].calls++;
            by_name[event.name].ns += (double)(event.time - event.begin) - (stalled - *at_begin);
        }
    }
    free(stalled_at_begin.items);
    trace_cursor_close(cursor);
    sums->is_cut = result > 0;
    /* The thread has stalled while its file grew, and the probes get their part of that by their
     * bytes. The limit keeps out tare's start in a short run. */
    if (sums->bytes)
        sums->cost += fmin(stalled * REGION_BYTES * probes / (double)sums->bytes, sums->cost);
    if (thread->tallies.count)
        add_tallies(sums, thread, thread_costs.region, by_name);
    return MIN(result, 0);
}

/* The start of a run may be unlike the rest, so it is not the time that tells how many events were
 * not read, but the size of the file. Returns the part that was read. */
static double add_unread(struct thread_cost *by_thread, const struct trace *trace)
{
    double unread_bytes = (double)trace->processes.items[0].header.size, read = 0, all = 0;
    size_t cut = 0;

    for (size_t i = 0; i < trace->threads.count; i++) {
        uint64_t unused = MIN(by_thread[i].bytes + TRACE_BLOCK, TRACE_CHUNK_MAX); /* at most */
        unread_bytes -= (double)(by_thread[i].bytes + unused);
        if (by_thread[i].is_cut)
            cut++;
    }
    for (size_t i = 0; i < trace->threads.count; i++) {
        const struct trace_thread *thread = &trace->threads.items[i];
        struct thread_cost *sums = &by_thread[i];
        double events = (double)sums->events;
        double unread = thread->tallies.count ? 0 : (double)thread->dropped;
        if (sums->is_cut)
            unread += fmax(1, events * unread_bytes / (double)cut / (double)sums->bytes);
        if (events > 0)
            sums->cost =
                fmin(sums->cost * (1 + unread / events), (double)(thread->end - thread->start));
        read += events;
        all += events + unread;
    }
    return all > 0 ? read / all : 1;
}

/* The costs of threads add up only where one has ended before the other starts. */
static double cost_of_run(const struct thread_cost *by_thread, const struct trace *trace)
{
    const struct trace_thread *threads = trace->threads.items;
    size_t count = trace->threads.count;
    double *from = NEW(double, count + 1); /* the highest cost of threads from this one on */

    for (size_t i = count; i-- > 0;) {
        size_t next = i + 1;
        while (next < count && threads[next].start < threads[i].end)
            next++;
        from[i] = fmax(from[i + 1], by_thread[i].cost + from[next]);
    }
    double cost = from[0];
    free(from);
    return cost;
}

static int compare_calls(const void *left, const void *right)
{
    const struct traced_function *a = left, *b = right;

    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : strcmp(a->name, b->name);
}

/* The most called functions are too hot, until the remaining calls cost little. A function's time
 * does not tell that alone, as it includes the probes of those that it calls. */
static void classify(struct function_costs *costs, double read_ns)
{
    assert(costs->fraction > 0);
    EACH (function, &costs->functions)
        costs->calls += function->calls;
    double left = (double)costs->calls;
    /* The program's own time, in units of what the probes of one call cost. */
    double own_time_in_calls = left * fmax(1 - costs->fraction, OWN_FRACTION_MIN) / costs->fraction;

    SORT(&costs->functions, compare_calls);
    EACH (function, &costs->functions) {
        bool is_short = function->ns < SHORT_NS * (double)function->calls;
        bool is_informative = !is_short && function->ns >= NOTICEABLE * read_ns;
        if (left > own_time_in_calls * (is_short ? TOLERATED_IF_SHORT : TOLERATED))
            function->rating = FUNCTION_TOO_HOT;
        else if ((is_informative || !function->calls) && !is_of_standard_library(function->name))
            function->rating = FUNCTION_KEEP;
        left -= (double)function->calls;
    }
}

static int read_threads(struct function_costs *costs, struct trace *trace,
                        struct traced_function *by_name)
{
    struct thread_cost *by_thread = NEW(struct thread_cost, trace->threads.count);
    uint64_t left = EVENTS_MAX;
    int64_t until = trace->end;
    int error = 0;

    /* The first thread is often the only busy one, so it gets what the others leave. */
    for (size_t i = trace->threads.count; !error && i-- > 0;) {
        error = read_thread(&by_thread[i], trace, i, MAX(left / (i + 1), 1), by_name);
        left -= MIN(left, by_thread[i].events);
        if (by_thread[i].is_cut)
            until = MIN(until, by_thread[i].until);
    }
    costs->fraction_read = add_unread(by_thread, trace);
    costs->fraction = cost_of_run(by_thread, trace) / (double)MAX(trace->end, 1);
    for (size_t i = 0; i < trace->names.count; i++)
        if (by_name[i].name)
            *PUSH(&costs->functions) = by_name[i];
    if (costs->fraction > 0)
        classify(costs, (double)until);
    free(by_thread);
    return error;
}

int function_costs_read(struct function_costs *costs, struct trace *trace)
{
    struct traced_function *by_name = NEW(struct traced_function, trace->names.count);
    bool has_functions = false;

    *costs = (struct function_costs){.fraction_read = 1};
    for (size_t i = 0; i < trace->names.count; i++) {
        if (trace->names.items[i].kind == KIND_FUNCTION) {
            by_name[i].name = trace->names.items[i].text;
            has_functions = true;
        }
    }
    int error = has_functions ? read_threads(costs, trace, by_name) : 0;
    free(by_name);
    return error;
}
