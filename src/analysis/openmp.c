/* The edges bring the waits. All other time in an implicit task is work, and what is left of the
 * team's time is the runtime's. */
#include "analysis/openmp.h"

#include <sys/param.h>

#include "analysis/edges/teams.h"

/* An open region. */
struct level {
    enum team_role role;
    uint32_t name;
    uint32_t task; /* the depth + 1 of the implicit task that it is or lies in, or 0 */
    struct openmp_member member; /* of a task, or the first of a fork */
    uint64_t team;               /* of a fork */
    double work;                 /* of a task, since its last barrier */
    struct weight weight;        /* at its begin; of a fork, that of its team */
};

struct team_thread {
    int64_t last;
    ARRAY(struct level) stack;
};

/* What the members that have passed a barrier did before it, and in it. */
struct phase {
    double work, most, wait;
    uint32_t members, barrier, task; /* the last two are names */
    struct weight weight;
};

/* One name in one process. */
struct row {
    double figures[TEAM_FIGURES];
    uint64_t seen, tallied_calls, tallied_ns;
    int64_t absent;  /* members of its teams that are not in the trace */
    uint32_t region; /* of an implicit task: the name of its parallel region, plus 1 */
    uint32_t threads;
    bool is_estimate, is_unknown;
};

struct reading {
    enum team_role *roles;
    ARRAY(uint32_t) names; /* that have a role */
    struct row *rows;
    struct team_thread *threads;
    struct teams teams;
    struct tare_map forks; /* a running team -> the name of its parallel region */
    struct lists phases;   /* by wait group */
    struct pool pool;
};

static struct level *top_of(const struct team_thread *thread)
{
    return thread->stack.count ? &thread->stack.items[thread->stack.count - 1] : NULL;
}

static struct level *task_of(const struct team_thread *thread, const struct level *level)
{
    return level && level->task ? &thread->stack.items[level->task - 1] : NULL;
}

static void spend(struct reading *reading, const struct level *task, enum team_figure use,
                  double time)
{
    reading->rows[task->name].figures[use] += time;
    reading->rows[task->name].figures[TEAM_RUNTIME] -= time;
}

static void pass_time(struct reading *reading, struct level *task, bool works, int64_t ns,
                      struct weight weight)
{
    reading->rows[task->name].is_estimate |= weight.is_estimate;
    reading->rows[task->name].is_unknown |= weight.misses_time;
    if (!works)
        return;
    task->work += (double)ns * weight.time;
    spend(reading, task, TEAM_WORK, (double)ns * weight.time);
}

static void count_phase(struct reading *reading, const struct phase *phase)
{
    struct row *row = &reading->rows[phase->barrier];

    for (int i = 0; i < 2; i++) {
        double *figures = (i ? row : &reading->rows[phase->task])->figures;
        figures[TEAM_SLOWEST] += phase->most;
        figures[TEAM_IMBALANCE] += phase->most - phase->work / phase->members;
    }
    row->figures[TEAM_CALLS] += phase->weight.calls;
    row->figures[TEAM_WORK] += phase->work;
    row->figures[TEAM_BARRIER_WAIT] += phase->wait;
    row->is_estimate |= phase->weight.is_estimate;
}

/* Some members never came, as when the region was cancelled. */
static void count_open_phases(struct reading *reading)
{
    EACH_LIST (entry, &reading->phases) {
        const struct phase *phase = entry->first;
        count_phase(reading, phase);
        reading->rows[phase->barrier].is_estimate = reading->rows[phase->task].is_estimate = true;
    }
}

static void pass_barrier(struct reading *reading, struct level *task, const struct level *barrier,
                         const struct edge *edge)
{
    struct list *entry = list_add(&reading->phases, (struct list_key){edge->wait_group.key, 0});

    if (!entry->first)
        *(struct phase *)(entry->first = pool_take(&reading->pool, sizeof(struct phase))) =
            (struct phase){0};
    struct phase *phase = entry->first;
    phase->work += task->work;
    phase->most = fmax(phase->most, task->work);
    phase->wait += edge->waited;
    phase->members++;
    phase->barrier = edge->name;
    phase->task = task->name;
    phase->weight = barrier->weight;
    task->work = 0;
    reading->rows[barrier->name].seen++;
    if (!edge->is_last)
        return;
    count_phase(reading, phase);
    pool_give(&reading->pool, phase);
    list_remove(&reading->phases, entry);
}

static void add_edge(void *context, const struct edge *edge)
{
    struct reading *reading = context;
    const struct team_thread *thread = &reading->threads[thread_of(edge->end)];
    struct level *task = task_of(thread, top_of(thread));

    if (!task || edge->cause == WAIT_FORK)
        return;
    spend(reading, task, edge->cause == WAIT_BARRIER ? TEAM_BARRIER_WAIT : TEAM_OTHER_WAIT,
          edge->waited);
    if (edge->members)
        pass_barrier(reading, task, top_of(thread), edge);
}

static void end_fork(struct reading *reading, const struct level *fork, int64_t elapsed)
{
    struct row *region = &reading->rows[fork->name];

    tare_map_remove(&reading->forks, fork->team, 0);
    region->seen++;
    region->is_unknown |= fork->team && !fork->member.size;
    region->threads = MAX(region->threads, fork->member.size);
    region->figures[TEAM_CALLS]++;
    region->figures[TEAM_ELAPSED] += (double)elapsed;
    region->figures[TEAM_RUNTIME] += (double)elapsed * fork->member.size * fork->weight.time;
}

/* A combined construct gives the tasks of its league and of its teams one name, so a task is
 * counted under the name of its fork where that is known. */
static void join_team(struct reading *reading, struct level *task, bool has_parent)
{
    const uint64_t *fork = tare_map_find(&reading->forks, task->member.team, 0);

    if (has_parent && task->member.index == 0 && task[-1].role == ROLE_FORK) {
        task[-1].member = task->member;
        task[-1].weight = task->weight;
        reading->rows[task[-1].name].absent += task->member.size;
        reading->rows[task->name].region = task[-1].name + 1;
    }
    if (fork)
        task->name = *fork;
    reading->rows[task->name].absent--;
}

/* To the team around it, all of an inner team's time is work. */
static void end_level(struct reading *reading, struct team_thread *thread,
                      const struct level *level, const struct trace_event *event)
{
    thread->stack.count--;
    struct level *outer = task_of(thread, top_of(thread));

    if (level->role == ROLE_FORK)
        end_fork(reading, level, event->time - event->begin);
    if (level->role == ROLE_TASK && outer)
        pass_time(reading, outer, true, event->time - event->begin,
                  teams_weight(&reading->teams, event->thread));
}

static void visit(void *context, const struct trace_event *event)
{
    struct reading *reading = context;
    struct team_thread *thread = &reading->threads[event->thread];
    struct level *top = top_of(thread), *task = task_of(thread, top);

    if (task)
        pass_time(reading, task, top->role < ROLE_BARRIER, event->time - thread->last,
                  teams_weight(&reading->teams, event->thread));
    thread->last = event->time;
    teams_add(&reading->teams, event);
    if (event->type == TRACE_BEGIN) {
        struct level level = {reading->roles[event->name], event->name, top ? top->task : 0,
                              .weight = teams_weight(&reading->teams, event->thread)};
        level.task = level.role == ROLE_TASK ? event->depth + 1 : level.task;
        *PUSH(&thread->stack) = level;
    } else if (!top) {
        return;
    } else if (event->type == TRACE_END) {
        end_level(reading, thread, top, event);
    } else if (event->type == OPENMP_OMISSION && task) {
        reading->rows[task->name].is_unknown = true;
        task->work = NAN;
    } else if (event->type == OPENMP_FORK && top->role == ROLE_FORK && PAYLOAD(event, &top->team)) {
        *map_at(&reading->forks, top->team, 0) = top->name;
    } else if (event->type == OPENMP_MEMBER && top->role == ROLE_TASK &&
               PAYLOAD(event, &top->member)) {
        join_team(reading, top, event->depth > 1);
    }
}

static void move_to_region(const struct row *task, struct row *region)
{
    for (int i = TEAM_WORK; i < TEAM_FIGURES; i++)
        region->figures[i] += task->figures[i];
    region->absent += task->absent;
    region->is_estimate |= task->is_estimate;
    region->is_unknown |= task->is_unknown;
}

/* Tallies count the calls that thinning has left out. */
static void settle_row(struct row *row, enum team_role role)
{
    bool is_thinned = row->tallied_calls > row->seen && (role == ROLE_FORK || role == ROLE_BARRIER);

    if (is_thinned && role == ROLE_FORK) {
        row->figures[TEAM_CALLS] = (double)row->tallied_calls;
        row->figures[TEAM_ELAPSED] = (double)row->tallied_ns;
    }
    for (int i = TEAM_WORK; (is_thinned || row->is_unknown || row->absent) && i < TEAM_FIGURES; i++)
        row->figures[i] = NAN;
}

static void add_profile(struct team_profile *sum, const struct team_profile *part)
{
    for (int i = 0; i < TEAM_FIGURES; i++)
        sum->figures[i] += part->figures[i];
    sum->is_estimate |= part->is_estimate;
    sum->threads = MAX(sum->threads, part->threads);
}

static void finish_process(struct reading *reading, struct team_profile *profiles)
{
    count_open_phases(reading);
    EACH (name, &reading->names)
        if (reading->rows[*name].region)
            move_to_region(&reading->rows[*name], &reading->rows[reading->rows[*name].region - 1]);
    EACH (name, &reading->names) {
        struct row *row = &reading->rows[*name];
        struct team_profile part = {.is_estimate = row->is_estimate, .threads = row->threads};
        settle_row(row, reading->roles[*name]);
        for (int i = 0; i < TEAM_FIGURES; i++)
            part.figures[i] = summable(row->figures[i]);
        add_profile(&profiles[*name], &part);
        *row = (struct row){0};
    }
    teams_free(&reading->teams);
    tare_map_free(&reading->forks);
    free(reading->phases.entries);
    pool_free(&reading->pool);
    reading->phases = (struct lists){0};
    reading->pool = (struct pool){0};
}

static int read_teams(struct reading *reading, struct trace *trace, uint32_t index,
                      struct team_profile *profiles)
{
    const struct trace_process *process = &trace->processes.items[index];
    struct edge_consumer consumer = {reading, .edge = add_edge};

    reading->teams = (struct teams){trace, index, reading->roles, &consumer, .wait_groups = 0};
    int error = trace_pass(read_process(trace, index, TEAMS_READ_TYPES, NULL), visit, reading);
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
         i++) {
        EACH (tally, &trace->threads.items[i].tallies) {
            reading->rows[tally->name].tallied_calls += tally->calls;
            reading->rows[tally->name].tallied_ns += tally->total_ns;
        }
        free(reading->threads[i].stack.items);
    }
    finish_process(reading, profiles);
    return error;
}

int openmp_read(struct team_profile *profiles, struct trace *trace)
{
    struct reading reading = {.roles = team_roles(trace),
                              .rows = NEW(struct row, trace->names.count),
                              .threads = NEW(struct team_thread, trace->threads.count)};
    struct progress_of_partitions progress = {0};
    struct team_profile part;

    for (uint32_t i = 0; i < trace->names.count; i++)
        if (reading.roles[i] != ROLE_WORK)
            *PUSH(&reading.names) = i;
    EACH_IN_PARTITION (i, trace)
        progress.error = progress.error ? progress.error : read_teams(&reading, trace, i, profiles);
    EACH (name, &reading.names)
        if (!is_root())
            SEND_TO(ROOT, profiles[*name]);
    struct packets received = partitions_exchange(&progress);
    for (size_t i = 0; reading.names.count && TAKE(&received, &part); i++)
        add_profile(&profiles[reading.names.items[i % reading.names.count]], &part);
    free(reading.names.items);
    free(reading.threads);
    free(reading.rows);
    free(reading.roles);
    return progress.error;
}
