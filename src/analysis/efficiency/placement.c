#include "analysis/efficiency/placement.h"

#include <ctype.h>
#include <sched.h>

#include "analysis/output/text.h"

#define NOTABLE_SHARE 0.1 /* of a thread's life, or of the run */
#define NOTABLE_NS 20e6

struct processors {
    cpu_set_t sets[TRACE_PROCESSORS_MAX / CPU_SETSIZE];
};

static bool parse_processors(const char *list, struct processors *processors)
{
    *processors = (struct processors){0};
    for (char *end; isdigit((unsigned char)*list); list = end + 1) {
        unsigned long first = strtoul(list, &end, 10),
                      last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        if (last < first || last >= TRACE_PROCESSORS_MAX)
            return false;
        while (first <= last)
            CPU_SET_S(first++, sizeof processors->sets, processors->sets);
        if (*end != ',')
            return !*end;
    }
    return false;
}

static uint32_t count_of(const struct processors *processors)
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
    text += *text == ' ';
    placement.binding = parse_processors(text, &(struct processors){0}) ? text : NULL;
    return placement;
}

/* The kernel reuses thread ids, so the nth record of an id belongs to the nth thread with it. */
void placements_read(const struct trace *trace, const struct trace_process *process,
                     struct thread_placement *placements)
{
    enum {
        THREADS,
        RECORDS
    };
    struct tare_map counts = {0}, indexes = {0};

    for (uint32_t i = 0; i < process->thread_count; i++) {
        int64_t tid = trace->threads.items[process->first_thread + i].tid;
        *map_at(&indexes, tid, (*map_at(&counts, tid, THREADS))++) = i;
        placements[i] = (struct thread_placement){NAN, NAN, NAN, NULL};
    }
    EACH (property, &process->properties) {
        if (strcmp(property->key, TRACE_PLACEMENT) != 0)
            continue;
        char *rest;
        int64_t tid = strtoll(property->value, &rest, 10);
        const uint64_t *index = tare_map_find(&indexes, tid, (*map_at(&counts, tid, RECORDS))++);
        if (index)
            placements[*index] = parse(rest);
    }
    tare_map_free(&counts);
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
        if (!placement->binding || !(placement->ready > NOTABLE_SHARE * placement->life))
            continue;
        sum += placement->ready;
        if (worst == none || placement->ready > placements[worst].ready)
            worst = i;
    }
    return sum >= fmax(NOTABLE_NS, NOTABLE_SHARE * (double)trace->end) ? worst : none;
}

/* The threads that wanted one thread's processors in the middle of its life, itself included. */
struct rivals {
    uint32_t threads, processes, ranks;
    uint32_t processors; /* that any of them may use */
};

static bool is_busy(const struct thread_placement *placement)
{
    return fmax(placement->ran, 0) + placement->ready > NOTABLE_SHARE * placement->life;
}

static struct rivals find_rivals(const struct trace *trace,
                                 const struct thread_placement *placements, size_t of)
{
    const struct trace_thread *threads = trace->threads.items;
    const struct trace_process *latest = NULL;
    const char *host = process_of_thread(trace, of)->header.host;
    int64_t middle = threads[of].start + (threads[of].end - threads[of].start) / 2;
    struct processors own, other, common, all = {0};
    struct rivals rivals = {0};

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
        rivals.threads++;
        rivals.processes += process != latest;
        rivals.ranks += process != latest && process->header.rank >= 0;
        latest = process;
    }
    rivals.processors = count_of(&all);
    return rivals;
}

static char *describe(const struct rivals *rivals, const struct trace_process *process,
                      const struct thread_placement *worst)
{
    double percent = fmin(100 * worst->ready / worst->life, 100);
    OWNED *host = text_printable(process->header.host, "");
    OWNED *processors = rivals->processors == 1 ? text_of("processor %s", worst->binding)
                                                : text_of("%u processors", rivals->processors);

    if (rivals->threads <= rivals->processors)
        return text_of("threads on %s waited up to %.0f%% of their time for a processor, though "
                       "each could have its own; other programs may have used them",
                       host, percent);
    if (rivals->processes == 1 && rivals->ranks)
        return text_of("oversubscribed: %u threads of rank %d are bound to %s and waited up to "
                       "%.0f%% of their time; give each rank more, as with mpirun --map-by "
                       "slot:PE=%u",
                       rivals->threads, process->header.rank, processors, percent, rivals->threads);
    return text_of("oversubscribed: %u %s share %s on %s and waited up to %.0f%% of their time",
                   rivals->threads, rivals->threads == rivals->ranks ? "ranks" : "threads",
                   processors, host, percent);
}

char *oversubscription_text(const struct trace *trace)
{
    struct thread_placement *placements = placements_of_trace(trace);
    size_t worst = find_worst(trace, placements);
    char *text = NULL;

    if (worst < trace->threads.count) {
        struct rivals rivals = find_rivals(trace, placements, worst);
        text = describe(&rivals, process_of_thread(trace, worst), &placements[worst]);
    }
    free(placements);
    return text;
}
