#include "analysis/efficiency/placement.h"

#include <assert.h>
#include <ctype.h>
#include <sched.h>

#include "analysis/output/text.h"

#define NOTABLE_FRACTION 0.1 /* of a thread's life, or of the run */
#define NOTABLE_NS 20e6      /* that all threads together have waited for a processor */

struct processor_mask {
    cpu_set_t sets[TRACE_PROCESSORS_MAX / CPU_SETSIZE];
};

/* From a list such as "0-3,8". */
static bool parse_processors(const char *list, struct processor_mask *processors)
{
    *processors = (struct processor_mask){0};
    for (char *end; isdigit((unsigned char)*list); list = end + 1) {
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        if (last < first || last >= TRACE_PROCESSORS_MAX)
            return false;
        while (first <= last)
            CPU_SET_S(first++, sizeof processors->sets, processors->sets);
        if (*end != ',')
            return !*end;
    }
    return false;
}

static uint32_t count_of(const struct processor_mask *processors)
{
    return CPU_COUNT_S(sizeof processors->sets, processors->sets);
}

static double take_ns(char **text)
{
    char *start = *text;
    long long ns = strtoll(start, text, 10);

    return *text == start || ns < 0 ? NAN : (double)ns;
}

static struct thread_placement parse(char *text)
{
    struct thread_placement placement;

    placement.life = take_ns(&text);
    placement.ran = take_ns(&text);
    placement.ready = take_ns(&text);
    if (*text == ' ')
        text++;
    placement.binding = parse_processors(text, &(struct processor_mask){0}) ? text : NULL;
    return placement;
}

/* The kernel reuses thread ids, so the nth record of an id belongs to the nth thread with it. */
void placements_read(const struct trace *trace, const struct trace_process *process,
                     struct thread_placement *placements)
{
    struct tare_map threads_seen = {0}, records_seen = {0}; /* id -> how many so far */
    struct tare_map indexes = {0}; /* id, n -> index of the process's threads */

    for (uint32_t i = 0; i < process->thread_count; i++) {
        int64_t tid = trace->threads.items[process->first_thread + i].tid;
        uint64_t nth = (*map_at(&threads_seen, tid, 0))++;
        *map_at(&indexes, tid, nth) = i;
        placements[i] =
            (struct thread_placement){.life = NAN, .ran = NAN, .ready = NAN, .binding = NULL};
    }
    EACH (property, &process->properties) {
        if (strcmp(property->key, TRACE_PLACEMENT) != 0)
            continue;
        char *rest;
        int64_t tid = strtoll(property->value, &rest, 10);
        uint64_t nth = (*map_at(&records_seen, tid, 0))++;
        const uint64_t *index = tare_map_find(&indexes, tid, nth);
        if (index)
            placements[*index] = parse(rest);
    }
    tare_map_free(&threads_seen);
    tare_map_free(&records_seen);
    tare_map_free(&indexes);
}

struct thread_placement *placements_of_trace(const struct trace *trace)
{
    struct thread_placement *placements = NEW(struct thread_placement, trace->threads.count);

    EACH (process, &trace->processes)
        placements_read(trace, process, placements + process->first_thread);
    return placements;
}

/* The thread that has waited longest, if the waiting matters; else the number of threads. */
static size_t find_worst(const struct trace *trace, const struct thread_placement *placements)
{
    size_t none = trace->threads.count, worst = none;
    double sum = 0;

    for (size_t i = 0; i < trace->threads.count; i++) {
        const struct thread_placement *placement = &placements[i];
        if (!placement->binding || !(placement->ready > NOTABLE_FRACTION * placement->life))
            continue;
        sum += placement->ready;
        if (worst == none || placement->ready > placements[worst].ready)
            worst = i;
    }
    return sum >= fmax(NOTABLE_NS, NOTABLE_FRACTION * (double)trace->end) ? worst : none;
}

/* The threads that wanted one thread's processors in the middle of its life, itself included. */
struct competitors {
    uint32_t threads, processes, ranks;
    uint32_t processors; /* that any of them may use */
};

static bool is_busy(const struct thread_placement *placement)
{
    return fmax(placement->ran, 0) + placement->ready > NOTABLE_FRACTION * placement->life;
}

static struct competitors find_competitors(const struct trace *trace,
                                           const struct thread_placement *placements, size_t of)
{
    const struct trace_thread *threads = trace->threads.items;
    const struct trace_process *latest = NULL;
    const char *host = process_of_thread(trace, of)->header.host;
    int64_t middle = threads[of].start + (threads[of].end - threads[of].start) / 2;
    struct processor_mask own, other, common, all = {0};
    struct competitors competitors = {0};

    assert(placements[of].binding);
    parse_processors(placements[of].binding, &own);
    for (size_t i = 0; i < trace->threads.count; i++) {
        const struct trace_process *process = process_of_thread(trace, i);
        if (!placements[i].binding || !is_busy(&placements[i]) || threads[i].start > middle ||
            threads[i].end < middle || strcmp(process->header.host, host) != 0)
            continue;
        parse_processors(placements[i].binding, &other);
        CPU_AND_S(sizeof own.sets, common.sets, own.sets, other.sets);
        if (!count_of(&common))
            continue;
        CPU_OR_S(sizeof all.sets, all.sets, all.sets, other.sets);
        competitors.threads++;
        if (process == latest)
            continue;
        competitors.processes++;
        if (process->header.rank >= 0)
            competitors.ranks++;
        latest = process;
    }
    competitors.processors = count_of(&all);
    return competitors;
}

static char *describe(const struct competitors *competitors, const struct trace_process *process,
                      const struct thread_placement *worst)
{
    double percent = fmin(100 * worst->ready / worst->life, 100);
    OWNED *host = text_printable(process->header.host, "");
    OWNED *processors = competitors->processors == 1
                            ? text_of("processor %s", worst->binding)
                            : text_of("%u processors", competitors->processors);

    if (competitors->threads <= competitors->processors)
        return text_of("threads on %s waited up to %.0f%% of their time for a processor, though "
                       "each could have its own; other programs may have used them",
                       host, percent);
    if (competitors->processes == 1 && competitors->ranks)
        return text_of("oversubscribed: %u threads of rank %d are bound to %s and waited up to "
                       "%.0f%% of their time; give each rank more, as with mpirun --map-by "
                       "slot:PE=%u",
                       competitors->threads, process->header.rank, processors, percent,
                       competitors->threads);
    return text_of("oversubscribed: %u %s share %s on %s and waited up to %.0f%% of their time",
                   competitors->threads,
                   competitors->threads == competitors->ranks ? "ranks" : "threads", processors,
                   host, percent);
}

char *oversubscription_text(const struct trace *trace)
{
    struct thread_placement *placements = placements_of_trace(trace);
    size_t worst = find_worst(trace, placements);
    char *text = NULL;

    if (worst < trace->threads.count) {
        struct competitors competitors = find_competitors(trace, placements, worst);
        text = describe(&competitors, process_of_thread(trace, worst), &placements[worst]);
    }
    free(placements);
    return text;
}
