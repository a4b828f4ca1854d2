/* The edges bring the waits. All other time in an implicit task is work, and what is left of the
 * team's time is the runtime's. */
#include "analysis/openmp.h"

#include <sys/param.h>

#include "analysis/edges/teams.h"

/* An open region. */
struct team_region {
    enum team_role role;
    uint32_t name;
    uint32_t task; /* the depth + 1 of the implicit task that it is or lies in, or 0 */
    struct openmp_member member; /* of a task, or the first of a fork */
    uint64_t team;               /* of a fork */
    double work;                 /* of a task, since its last barrier */
    struct weight weight;        /* at its begin; of a fork, that of its team */
};

struct team_thread {
    int64_t last; /* the time of its latest event */
    ARRAY(struct team_region) stack;
};

/* What the members that have passed a barrier did before it, and in it. */
struct barrier_phase {
    double work, most, wait;
    uint32_t members, barrier, task; /* the last two are names */
    struct weight weight;
};

/* One name in one process. */
struct name_figures {
    double figures[TEAM_FIGURES];
    uint64_t seen, tallied_calls, tallied_ns;
    int64_t absent;  /* members of its teams that are not in the trace */
    uint32_t region; /* of an implicit task: the name of its parallel region, plus 1 */
    uint32_t threads;
    bool is_estimate, is_unknown;
};

/* The state of openmp_read. */
struct team_summing {
    enum team_role *roles;     /* by name */
    ARRAY(uint32_t) names;     /* that have a role */
    struct name_figures *rows; /* by name, for the process that is being read */
    struct team_thread *threads;
    struct teams teams;
    struct tare_map forks; /* a running team -> the name of its parallel region */
    struct lists phases;   /* by wait group */
    struct pool pool;
};

static struct team_region *top_of(const struct team_thread *thread)
{
    return thread->stack.count ? &thread->stack.items[thread->stack.count - 1] : NULL;
}

static struct team_region *task_of(const struct team_thread *thread,
                                   const struct team_region *region)
{
    return region && region->task ? &thread->stack.items[region->task - 1] : NULL;
}

/* end_fork counts all of a team's time as the runtime's, so each other use is taken off that. */
static void move_from_runtime(struct team_summing *summing, const struct team_region *task,
                              enum team_figure use, double time)
{
    summing->rows[task->name].figures[use] += time;
    summing->rows[task->name].figures[TEAM_RUNTIME] -= time;
}

static void pass_time(struct team_summing *summing, struct team_region *task, bool works,
                      int64_t ns, struct weight weight)
{
    summing->rows[task->name].is_estimate |= weight.is_estimate;
    summing->rows[task->name].is_unknown |= weight.misses_time;
    if (!works)
        return;
    task->work += (double)ns * weight.time;
    move_from_runtime(summing, task, TEAM_WORK, (double)ns * weight.time);
}

static void add_imbalance(struct name_figures *row, const struct barrier_phase *phase)
{
    row->figures[TEAM_SLOWEST] += phase->most;
    row->figures[TEAM_IMBALANCE] += phase->most - phase->work / phase->members;
}

static void count_phase(struct team_summing *summing, const struct barrier_phase *phase)
{
    struct name_figures *row = &summing->rows[phase->barrier];

    add_imbalance(&summing->rows[phase->task], phase);
    add_imbalance(row, phase);
    row->figures[TEAM_CALLS] += phase->weight.calls;
    row->figures[TEAM_WORK] += phase->work;
    row->figures[TEAM_BARRIER_WAIT] += phase->wait;
    row->is_estimate |= phase->weight.is_estimate;
}

/* Some members never came, as when the region was cancelled. */
static void count_open_phases(struct team_summing *summing)
{
    EACH_LIST (entry, &summing->phases) {
        const struct barrier_phase *phase = entry->first;
        count_phase(summing, phase);
        summing->rows[phase->barrier].is_estimate = true;
        summing->rows[phase->task].is_estimate = true;
    }
}

static void pass_barrier(struct team_summing *summing, struct team_region *task,
                         const struct team_region *barrier, const struct edge *edge)
{
    struct list *entry = list_add(&summing->phases, (struct list_key){edge->wait_group.key, 0});
    struct barrier_phase *phase = entry->first;

    if (!phase) {
        phase = pool_take(&summing->pool, sizeof *phase);
        *phase = (struct barrier_phase){0};
        entry->first = phase;
    }
    phase->work += task->work;
    phase->most = fmax(phase->most, task->work);
    phase->wait += edge->waited;
    phase->members++;
    phase->barrier = edge->name;
    phase->task = task->name;
    phase->weight = barrier->weight;
    task->work = 0;
    summing->rows[barrier->name].seen++;
    if (!edge->is_last)
        return;
    count_phase(summing, phase);
    pool_give(&summing->pool, phase);
    list_remove(&summing->phases, entry);
}

static void add_edge(void *context, const struct edge *edge)
{
    struct team_summing *summing = context;
    const struct team_thread *thread = &summing->threads[thread_of(edge->end)];
    struct team_region *task = task_of(thread, top_of(thread));

    if (!task || edge->cause == WAIT_FORK)
        return;
    move_from_runtime(summing, task,
                      edge->cause == WAIT_BARRIER ? TEAM_BARRIER_WAIT : TEAM_OTHER_WAIT,
                      edge->waited);
    if (edge->members)
        pass_barrier(summing, task, top_of(thread), edge);
}

static void end_fork(struct team_summing *summing, const struct team_region *fork, int64_t elapsed)
{
    struct name_figures *region = &summing->rows[fork->name];

    tare_map_remove(&summing->forks, fork->team, 0);
    region->seen++;
    region->is_unknown |= fork->team && !fork->member.size;
    region->threads = MAX(region->threads, fork->member.size);
    region->figures[TEAM_CALLS]++;
    region->figures[TEAM_ELAPSED] += (double)elapsed;
    region->figures[TEAM_RUNTIME] += (double)elapsed * fork->member.size * fork->weight.time;
}

/* A combined construct gives the tasks of its league and of its teams one name, so a task is
 * counted under the name of its fork where that is known. */
static void join_team(struct team_summing *summing, struct team_region *task, bool has_parent)
{
    const uint64_t *fork = tare_map_find(&summing->forks, task->member.team, 0);

    if (has_parent && task->member.index == 0 && task[-1].role == ROLE_FORK) {
        struct team_region *parent = &task[-1];
        parent->member = task->member;
        parent->weight = task->weight;
        summing->rows[parent->name].absent += task->member.size;
        summing->rows[task->name].region = parent->name + 1;
    }
    if (fork)
        task->name = *fork;
    summing->rows[task->name].absent--;
}

/* To the team around it, all of an inner team's time is work. */
static void end_region(struct team_summing *summing, struct team_thread *thread,
                       const struct team_region *region, const struct trace_event *event)
{
    thread->stack.count--;
    struct team_region *outer = task_of(thread, top_of(thread));

    if (region->role == ROLE_FORK)
        end_fork(summing, region, event->time - event->begin);
    if (region->role == ROLE_TASK && outer)
        pass_time(summing, outer, true, event->time - event->begin,
                  teams_weight(&summing->teams, event->thread));
}

static void visit(void *context, const struct trace_event *event)
{
    struct team_summing *summing = context;
    struct team_thread *thread = &summing->threads[event->thread];
    struct team_region *top = top_of(thread);
    struct team_region *task = task_of(thread, top);

    if (task)
        pass_time(summing, task, !is_waiting_role(top->role), event->time - thread->last,
                  teams_weight(&summing->teams, event->thread));
    thread->last = event->time;
    teams_add(&summing->teams, event);
    if (event->type == TRACE_BEGIN) {
        struct team_region region = {.role = summing->roles[event->name],
                                     .name = event->name,
                                     .task = top ? top->task : 0,
                                     .weight = teams_weight(&summing->teams, event->thread)};
        if (region.role == ROLE_TASK)
            region.task = event->depth + 1;
        *PUSH(&thread->stack) = region;
    } else if (!top) {
        return;
    } else if (event->type == TRACE_END) {
        end_region(summing, thread, top, event);
    } else if (event->type == OPENMP_OMISSION && task) {
        summing->rows[task->name].is_unknown = true;
        task->work = NAN;
    } else if (event->type == OPENMP_FORK && top->role == ROLE_FORK && PAYLOAD(event, &top->team)) {
        *map_at(&summing->forks, top->team, 0) = top->name;
    } else if (event->type == OPENMP_MEMBER && top->role == ROLE_TASK &&
               PAYLOAD(event, &top->member)) {
        join_team(summing, top, event->depth > 1);
    }
}

static void move_to_region(const struct name_figures *task, struct name_figures *region)
{
    for (int i = TEAM_WORK; i < TEAM_FIGURES; i++)
        region->figures[i] += task->figures[i];
    region->absent += task->absent;
    region->is_estimate |= task->is_estimate;
    region->is_unknown |= task->is_unknown;
}

/* Tallies count the calls that thinning has left out. */
static void apply_tallies(struct name_figures *row, enum team_role role)
{
    bool is_thinned = row->tallied_calls > row->seen && (role == ROLE_FORK || role == ROLE_BARRIER);

    if (is_thinned && role == ROLE_FORK) {
        row->figures[TEAM_CALLS] = (double)row->tallied_calls;
        row->figures[TEAM_ELAPSED] = (double)row->tallied_ns;
    }
    if (is_thinned || row->is_unknown || row->absent)
        for (int i = TEAM_WORK; i < TEAM_FIGURES; i++)
            row->figures[i] = NAN;
}

static void add_profile(struct team_profile *sum, const struct team_profile *part)
{
    for (int i = 0; i < TEAM_FIGURES; i++)
        sum->figures[i] += part->figures[i];
    sum->is_estimate |= part->is_estimate;
    sum->threads = MAX(sum->threads, part->threads);
}

static void finish_process(struct team_summing *summing, struct team_profile *profiles)
{
    count_open_phases(summing);
    EACH (name, &summing->names)
        if (summing->rows[*name].region)
            move_to_region(&summing->rows[*name], &summing->rows[summing->rows[*name].region - 1]);
    EACH (name, &summing->names) {
        struct name_figures *row = &summing->rows[*name];
        struct team_profile part = {.is_estimate = row->is_estimate, .threads = row->threads};
        apply_tallies(row, summing->roles[*name]);
        for (int i = 0; i < TEAM_FIGURES; i++)
            part.figures[i] = summable(row->figures[i]);
        add_profile(&profiles[*name], &part);
        *row = (struct name_figures){0};
    }
    teams_free(&summing->teams);
    tare_map_free(&summing->forks);
    free(summing->phases.entries);
    pool_free(&summing->pool);
    summing->phases = (struct lists){0};
    summing->pool = (struct pool){0};
}

static int read_teams(struct team_summing *summing, struct trace *trace, uint32_t index,
                      struct team_profile *profiles)
{
    const struct trace_process *process = &trace->processes.items[index];
    struct edge_consumer consumer = {.context = summing, .edge = add_edge};

    summing->teams = (struct teams){
        .trace = trace, .process = index, .roles = summing->roles, .consumer = &consumer};
    int error = trace_pass(read_process(trace, index, TEAMS_READ_TYPES, NULL), visit, summing);
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
         i++) {
        EACH (tally, &trace->threads.items[i].tallies) {
            summing->rows[tally->name].tallied_calls += tally->calls;
            summing->rows[tally->name].tallied_ns += tally->total_ns;
        }
        free(summing->threads[i].stack.items);
    }
    finish_process(summing, profiles);
    return error;
}

int openmp_read(struct team_profile *profiles, struct trace *trace)
{
    struct team_summing summing = {.roles = team_roles(trace),
                                   .rows = NEW(struct name_figures, trace->names.count),
                                   .threads = NEW(struct team_thread, trace->threads.count)};
    struct progress_of_partitions progress = {0};
    struct team_profile part;

    for (uint32_t i = 0; i < trace->names.count; i++)
        if (summing.roles[i] != ROLE_WORK)
            *PUSH(&summing.names) = i;
    EACH_IN_PARTITION (i, trace)
        if (!progress.error)
            progress.error = read_teams(&summing, trace, i, profiles);
    EACH (name, &summing.names)
        if (!is_root())
            SEND_TO(ROOT, profiles[*name]);
    /* Each other partition has sent one for each of those names, in the same order. */
    struct packets received = partitions_exchange(&progress);
    for (size_t i = 0; summing.names.count && TAKE(&received, &part); i++)
        add_profile(&profiles[summing.names.items[i % summing.names.count]], &part);
    free(summing.names.items);
    free(summing.threads);
    free(summing.rows);
    free(summing.roles);
    return progress.error;
}
