#include "analysis/efficiency/uses.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/efficiency/placement.h"

#define MISSED_FRACTION 0.05 /* of a process's life, that samples may miss and still be used */

static bool is_mpi_setup(const char *name)
{
    static const char *const calls[] = {"MPI_Init", "MPI_Init_thread", "MPI_Finalize",
                                        "MPI_Session_init", "MPI_Session_finalize"};

    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(name, calls[i]) == 0)
            return true;
    return false;
}

enum time_use use_of(const struct trace_name *name)
{
    switch (name->kind) {
    case KIND_OMP:
        if (openmp_name_is(name->text, OPENMP_IMPLICIT_TASK))
            return USE_MEMBER;
        if (openmp_name_is(name->text, OPENMP_THREAD) || openmp_name_is(name->text, OPENMP_IDLE))
            return USE_WORKER;
        return USE_FORK;
    case KIND_OMP_WORK:
    case KIND_OMP_TASK:
        return USE_CONSTRUCT;
    case KIND_OMP_SYNC:
        return USE_OPENMP_WAIT;
    case KIND_PTHREAD:
        return USE_THREAD_WAIT;
    case KIND_MPI:
        return is_mpi_setup(name->text) ? USE_MPI_SETUP : USE_MPI;
    default:
        return USE_COMPUTATION;
    }
}

void uses_open(struct uses *uses, const struct trace *trace)
{
    *uses = (struct uses){.by_name = NEW(enum time_use, trace->names.count)};
    for (size_t i = 0; i < trace->names.count; i++)
        uses->by_name[i] = use_of(&trace->names.items[i]);
}

void uses_add(struct uses *uses, uint32_t name, const struct sums *sums, int64_t in_teams,
              int64_t latest_begin)
{
    struct thread_uses *thread = &uses->thread;
    enum time_use use = uses->by_name[name];

    thread->calls[use] += sums->calls;
    thread->self[use] += (double)sums->self;
    thread->total[use] += (double)sums->total;
    if (use != USE_MPI && use != USE_MPI_SETUP)
        thread->in_teams += (double)in_teams;
    if (use == USE_WORKER)
        thread->idle_since = MAX(thread->idle_since, latest_begin);
    thread->is_estimate |= sums->is_estimate || sums->around_samples;
    thread->is_tallied |= isnan(sums->overhead);
    /* Only the cost in a region's total is known. That of an estimate was never all spent. */
    if (sums->total > 0 && !sums->is_estimate && !isnan(sums->overhead))
        thread->overhead[use] +=
            fmin((double)sums->overhead / (double)sums->total, 1) * (double)sums->self;
}

void uses_end_thread(struct uses *uses, double cost)
{
    uses->thread.cost = cost;
    *PUSH(&uses->threads) = uses->thread;
    uses->thread = (struct thread_uses){0};
}

static bool is_worker(const struct thread_uses *thread)
{
    return thread->calls[USE_WORKER] > 0;
}

/* Without tare's cost. */
static double time_in(const struct thread_uses *thread, enum time_use use)
{
    return fmax(thread->self[use] - thread->overhead[use], 0);
}

/* The teams that a budget has left out lie in the self times of forks and of idling. So under a
 * budget, this function and the next go by the scaled totals of the implicit tasks instead. */
static double time_forking(const struct thread_uses *thread)
{
    if (!thread->is_estimate)
        return time_in(thread, USE_FORK);
    return is_worker(thread) ? 0 : fmax(thread->total[USE_FORK] - thread->total[USE_MEMBER], 0);
}

static double time_as_member(const struct thread_uses *worker)
{
    if (worker->is_estimate)
        return fmax(worker->total[USE_MEMBER] - worker->total[USE_FORK], 0);
    double ns = 0;
    for (enum time_use use = 0; use < USES; use++)
        if (use != USE_WORKER)
            ns += worker->self[use];
    return ns;
}

/* Tallies give two upper bounds. One is exact unless the program's own regions are recorded, and
 * the other unless teams nest or call MPI. */
static double time_in_teams(const struct thread_uses *thread)
{
    if (!thread->is_tallied)
        return thread->in_teams;
    double ns = time_forking(thread);
    for (enum time_use use = 0; use < USE_MPI; use++)
        if (use != USE_FORK)
            ns += thread->self[use];
    return fmin(ns, thread->total[USE_FORK]);
}

/* Adds the parts of a thread's `active` time, and returns its computation. */
static double divide(double *parts, const struct thread_uses *thread, double active)
{
    double mpi = time_in(thread, USE_MPI) + time_in(thread, USE_MPI_SETUP);
    double openmp = time_forking(thread);
    double waiting = time_in(thread, USE_OPENMP_WAIT) + time_in(thread, USE_THREAD_WAIT);
    double rest = fmax(active - mpi - openmp - waiting, 0);
    double cost = isnan(thread->cost) ? 0 : thread->cost;
    double idle_cost = fmin(thread->overhead[USE_WORKER], cost);
    double active_cost = fmin(cost - idle_cost, rest);

    parts[PART_MPI] += mpi;
    parts[PART_OPENMP] += openmp;
    parts[PART_WAITING] += waiting - idle_cost;
    parts[PART_TARE] += active_cost + idle_cost;
    parts[PART_COMPUTATION] += rest - active_cost;
    return rest - active_cost;
}

/* Threads of one sort that follow each other, as libgomp's do when its teams change size. */
struct succession {
    int64_t end;
    double useful;
};

typedef ARRAY(struct succession) successions;

/* Adds a thread to the first succession that has ended before its start, or to a new one. Threads
 * come in the order of their starts. Returns the computation of that succession. */
static double join_succession(successions *list, int64_t start, int64_t end, double useful)
{
    size_t i = 0;

    while (i < list->count && list->items[i].end > start)
        i++;
    struct succession *succession = AT(list, i);
    succession->end = end;
    succession->useful += useful;
    return succession->useful;
}

/* One process while its threads are added. */
struct process_summing {
    struct process_uses sums;
    const struct trace_process *process;
    int64_t began;
    successions workers, others;
    double workers_active;
    bool has_master; /* a thread that forks teams */
};

/* As the progress threads of MPI, and those that an OpenMP runtime keeps for itself. */
static bool is_helper(const struct process_summing *summing, const struct thread_uses *thread,
                      const struct thread_placement *placement)
{
    for (enum time_use use = 0; use < USES; use++)
        if (thread->calls[use] && use != USE_WORKER && use != USE_THREAD_WAIT)
            return false;
    return is_worker(thread) ||
           ((summing->sums.has_mpi || summing->sums.has_openmp) && has_hardly_run(placement));
}

/* One that is told to exit may do so only after its successor has started. */
static void add_worker(struct process_summing *summing, const struct thread_uses *thread,
                       const struct trace_thread *traced)
{
    double active = time_as_member(thread);
    double useful = divide(summing->sums.parts, thread, active);
    int64_t end = thread->is_tallied || thread->is_estimate ? traced->end : thread->idle_since;

    summing->workers_active += active;
    useful = join_succession(&summing->workers, traced->start, end, useful);
    summing->sums.most_useful = fmax(summing->sums.most_useful, useful);
}

/* It may also be a thread that forks nothing. */
static void add_master(struct process_summing *summing, const struct thread_uses *thread,
                       double life)
{
    struct process_uses *sums = &summing->sums;
    double outside_mpi = fmax(life - thread->self[USE_MPI] - thread->self[USE_MPI_SETUP], 0);
    bool forks = thread->calls[USE_FORK];

    if (forks && !summing->has_master) { /* a thread that forks nothing only stood in for it */
        summing->has_master = true;
        sums->outside_mpi = 0;
        sums->serial = 0;
    }
    if (!forks && sums->outside_mpi > 0)
        return;
    sums->outside_mpi += outside_mpi;
    sums->serial += fmax(outside_mpi - time_in_teams(thread), 0);
    if (forks && thread->is_tallied)
        sums->doubts |= DOUBT_TALLIED_TEAMS;
}

static void add_thread(struct process_summing *summing, const struct thread_uses *thread,
                       const struct trace_thread *traced, const struct thread_placement *placement)
{
    struct process_uses *sums = &summing->sums;
    bool is_main = traced->tid == summing->process->header.pid;

    if (!is_main && is_helper(summing, thread, placement))
        return;
    sums->has_cost |= !isnan(thread->cost);
    if (thread->is_estimate)
        sums->doubts |= DOUBT_SAMPLED | DOUBT_COST;
    if (thread->is_tallied)
        sums->doubts |= DOUBT_COST;
    sums->most_mpi = fmax(sums->most_mpi, thread->self[USE_MPI]);
    sums->runtime -= thread->self[USE_MPI_SETUP];
    if (is_worker(thread)) {
        add_worker(summing, thread, traced);
        return;
    }
    int64_t start = is_main ? summing->began : traced->start;
    double life = (double)(traced->end - start);
    /* In a summary it may stand for several threads, with time between them. */
    if (!is_main && summing->process->header.flags & FILE_SUMMARY)
        life = fmin(life, placement->life);
    double useful = divide(sums->parts, thread, life);
    useful = join_succession(&summing->others, start, traced->end, useful);
    sums->most_useful = fmax(sums->most_useful, useful);
    add_master(summing, thread, life);
}

/* A name is defined also when its calls are left out. */
static void note_names(struct process_uses *sums, const struct uses *uses,
                       const struct trace *trace, const struct trace_process *process)
{
    uint32_t control = process->header.control;

    EACH (index, &process->names) {
        if (*index == TRACE_NO_NAME)
            continue;
        const struct trace_name *name = &trace->names.items[*index];
        enum time_use use = uses->by_name[*index];
        bool is_off = name->flags & NAME_SWITCHED_OFF || control >> name->kind & 1;
        sums->has_mpi |= name->kind == KIND_MPI;
        sums->has_openmp |= name->kind == KIND_OMP;
        if (use == USE_COMPUTATION || name->kind == KIND_OMP_WORK)
            continue;
        /* Once the switches have changed, it is not known which were off. */
        if (control >= CONTROL_PAUSED || (is_off && name->kind == KIND_MPI))
            sums->doubts |= DOUBT_PAUSED;
        else if (is_off)
            sums->doubts |= DOUBT_THREAD_DETAIL;
        sums->lacks_forks |= is_off && use == USE_FORK;
    }
}

static unsigned doubts_of_file(const struct trace *trace, const struct trace_process *process)
{
    unsigned doubts = 0;

    if (process->header.dropped || process->truncated)
        doubts |= DOUBT_DROPPED;
    for (uint32_t i = 0; i < process->thread_count; i++)
        if (trace->threads.items[process->first_thread + i].dropped)
            doubts |= DOUBT_DROPPED;
    if (trace_is_unfinished(process))
        doubts |= DOUBT_UNFINISHED;
    return doubts;
}

static void move_to_unknown(struct process_uses *sums, enum time_part part, double most)
{
    double ns = fmin(sums->parts[part], most);

    sums->parts[part] -= ns;
    sums->parts[PART_UNKNOWN] += ns;
}

/* The time of parallel regions that is in no estimate. */
static double time_missed(const struct trace_process *process)
{
    double ns = 0;

    for (uint32_t id = 0; id < process->samplings.count; id++)
        ns += trace_missed_ns(process, id);
    return ns;
}

/* What was not recorded would pass for computation, for forking or for idling. */
static void find_unknown_time(struct process_summing *summing, double life)
{
    struct process_uses *sums = &summing->sums;
    double missed = time_missed(summing->process);

    if (missed > MISSED_FRACTION * life)
        sums->doubts |= DOUBT_MISSED_TIME;
    move_to_unknown(sums, PART_OPENMP, missed);
    move_to_unknown(sums, PART_WAITING, missed * (double)summing->workers.count);
    if (!(sums->doubts & (DOUBT_GAPS | DOUBT_THREAD_DETAIL)))
        return;
    move_to_unknown(sums, PART_COMPUTATION, INFINITY);
    move_to_unknown(sums, PART_OPENMP, INFINITY);
    if (sums->has_openmp)
        move_to_unknown(sums, PART_WAITING, INFINITY);
}

static struct process_uses sum_threads(const struct uses *uses, const struct trace *trace,
                                       uint32_t index)
{
    const struct trace_process *process = &trace->processes.items[index];
    struct thread_placement *placements = NEW(struct thread_placement, process->thread_count);
    struct process_summing summing = {.process = process, .began = process_began(process)};
    struct process_uses *sums = &summing.sums;
    double life = (double)(process->end - summing.began);

    assert(uses->threads.count <= process->thread_count);
    *sums = (struct process_uses){
        .process = index, .doubts = doubts_of_file(trace, process), .runtime = life};
    note_names(sums, uses, trace, process);
    placements_read(trace, process, placements);
    for (size_t i = 0; i < uses->threads.count; i++)
        add_thread(&summing, &uses->threads.items[i],
                   &trace->threads.items[process->first_thread + i], &placements[i]);
    sums->threads = summing.workers.count + summing.others.count;
    /* A worker's processor is idle also before the worker starts, and after it ends. */
    double idle = (double)summing.workers.count * life - summing.workers_active;
    sums->parts[PART_WAITING] = fmax(sums->parts[PART_WAITING] + idle, 0);
    find_unknown_time(&summing, life);
    free(summing.workers.items);
    free(summing.others.items);
    free(placements);
    return *sums;
}

void uses_end_process(struct uses *uses, const struct trace *trace, uint32_t process)
{
    if (uses->threads.count && is_of_program(trace, &trace->processes.items[process]))
        *PUSH(&uses->processes) = sum_threads(uses, trace, process);
    uses->threads.count = 0;
}

void uses_free(struct uses *uses)
{
    free(uses->by_name);
    free(uses->threads.items);
    free(uses->processes.items);
}
