#include "analysis/openmp.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/weights.h"
#include "format/openmp.h"

enum role {
    ROLE_WORK,
    ROLE_FORK,
    ROLE_TASK,
    ROLE_BARRIER,
    ROLE_WAIT
};

/* An open region. */
struct level {
    enum role role;
    uint32_t name;
    uint32_t task; /* the depth + 1 of the implicit task that it is or lies in, or 0 */
    struct openmp_arrival place; /* of a fork, a task or a barrier */
    uint64_t team;               /* of a fork */
    double work;                 /* of a task, since its last barrier */
    struct weight weight;        /* at its begin; of a fork, that of its team */
};

struct team_thread {
    int64_t last;
    struct weighing weighing;
    ARRAY(struct level) stack;
};

/* What the members that have passed a barrier did before it. */
struct phase {
    uint32_t members;
    double work, most;
};

struct reading {
    const struct trace *trace;
    struct team_profile *profiles;
    enum role *roles;
    uint32_t *regions; /* an implicit task's name -> its parallel region's */
    struct team_thread *threads;
    struct tare_map forks;  /* a running team -> the name of its parallel region */
    struct tare_map phases; /* team, ordinal -> struct phase * */
};

static enum role role_of(const struct trace_name *name)
{
    if (name->kind == KIND_OMP_SYNC)
        return openmp_name_is(name->text, OPENMP_BARRIER) ? ROLE_BARRIER : ROLE_WAIT;
    if (name->kind != KIND_OMP)
        return ROLE_WORK;
    return openmp_name_is(name->text, OPENMP_IMPLICIT_TASK) ? ROLE_TASK
           : openmp_name_is(name->text, OPENMP_PARALLEL) || openmp_name_is(name->text, OPENMP_TEAMS)
               ? ROLE_FORK
               : ROLE_WORK;
}

static void spend(struct reading *reading, struct team_thread *thread, const struct level *top,
                  double time)
{
    struct level *task = &thread->stack.items[top->task - 1];
    struct team_profile *region = &reading->profiles[task->name];
    struct weight weight = weight_now(&thread->weighing);

    region->is_estimate |= weight.is_estimate;
    region->misses_time |= weight.misses_time;
    time *= weight.time;
    if (top->role == ROLE_BARRIER) {
        region->barrier_wait += time;
        reading->profiles[top->name].barrier_wait += time;
    } else if (top->role == ROLE_WAIT) {
        region->other_wait += time;
    } else {
        region->work += time;
        task->work += time;
    }
    region->runtime -= time;
}

static void pass_barrier(struct reading *reading, struct level *task, const struct level *barrier)
{
    struct openmp_member member = task->place.member;
    uint64_t *entry = map_at(&reading->phases, member.team, barrier->place.ordinal);

    *entry = *entry ? *entry : (uintptr_t)NEW(struct phase, 1);
    struct phase *phase = (struct phase *)*entry;
    phase->work += task->work;
    phase->most = fmax(phase->most, task->work);
    reading->profiles[barrier->name].work += task->work;
    task->work = 0;
    if (++phase->members < member.size)
        return;
    for (int i = 0; i < 2; i++) {
        struct team_profile *profile = &reading->profiles[i ? barrier->name : task->name];
        profile->slowest += phase->most;
        profile->imbalance += phase->most - phase->work / phase->members;
    }
    reading->profiles[barrier->name].calls += barrier->weight.calls;
    reading->profiles[barrier->name].is_estimate |= barrier->weight.is_estimate;
    free(phase);
    tare_map_remove(&reading->phases, member.team, barrier->place.ordinal);
}

static void end_fork(struct reading *reading, const struct level *fork,
                     const struct trace_event *event)
{
    struct team_profile *region = &reading->profiles[fork->name];
    double elapsed = (double)(event->time - event->begin);

    tare_map_remove(&reading->forks, fork->team, 0);
    region->calls++;
    region->threads = MAX(region->threads, fork->place.member.size);
    region->elapsed += elapsed;
    region->runtime += elapsed * fork->place.member.size * fork->weight.time;
}

/* A combined construct gives the tasks of its league and of its teams one name, so a task is
 * counted under the name of its fork where that is known. */
static void join_team(struct reading *reading, struct level *task, bool has_parent)
{
    const uint64_t *fork = tare_map_find(&reading->forks, task->place.member.team, 0);

    if (has_parent && task->place.member.index == 0 && task[-1].role == ROLE_FORK) {
        task[-1].place = task->place;
        task[-1].weight = task->weight;
        reading->regions[task->name] = task[-1].name + 1;
    }
    if (fork)
        task->name = *fork;
}

/* To the team around it, all of an inner team's time is work. */
static void end_task(struct reading *reading, struct team_thread *thread,
                     const struct trace_event *event)
{
    const struct level *outer = event->depth ? &thread->stack.items[event->depth - 1] : NULL;

    if (outer && outer->task)
        spend(reading, thread, &(struct level){.role = ROLE_WORK, .task = outer->task},
              (double)(event->time - event->begin));
}

static void visit(void *context, const struct trace_event *event)
{
    struct reading *reading = context;
    struct team_thread *thread = &reading->threads[event->thread];
    struct level *top = thread->stack.count ? &thread->stack.items[thread->stack.count - 1] : NULL;
    uint32_t task = top ? top->task : 0;

    if (task)
        spend(reading, thread, top, (double)(event->time - thread->last));
    thread->last = event->time;
    weighing_follow(&thread->weighing, reading->trace, event);
    if (event->type == TRACE_BEGIN) {
        enum role role = reading->roles[event->name];
        *PUSH(&thread->stack) = (struct level){.role = role,
                                               .name = event->name,
                                               .task = role == ROLE_TASK ? event->depth + 1 : task,
                                               .weight = weight_now(&thread->weighing)};
    } else if (!top) {
        return;
    } else if (event->type == TRACE_END) {
        if (top->role == ROLE_BARRIER && task && thread->stack.items[task - 1].place.member.size)
            pass_barrier(reading, &thread->stack.items[task - 1], top);
        if (top->role == ROLE_FORK)
            end_fork(reading, top, event);
        if (top->role == ROLE_TASK)
            end_task(reading, thread, event);
        thread->stack.count--;
    } else if (event->type == OPENMP_FORK && top->role == ROLE_FORK && PAYLOAD(event, &top->team)) {
        *map_at(&reading->forks, top->team, 0) = top->name;
    } else if (event->type == OPENMP_MEMBER && top->role == ROLE_TASK &&
               PAYLOAD(event, &top->place.member)) {
        join_team(reading, top, event->depth > 1);
    } else if (event->type == OPENMP_ARRIVAL && top->role == ROLE_BARRIER) {
        (void)PAYLOAD(event, &top->place);
    }
}

static void move_to_region(struct team_profile *task, struct team_profile *region)
{
    region->work += task->work;
    region->barrier_wait += task->barrier_wait;
    region->other_wait += task->other_wait;
    region->runtime += task->runtime;
    region->slowest += task->slowest;
    region->imbalance += task->imbalance;
    region->is_estimate |= task->is_estimate;
    region->misses_time |= task->misses_time;
}

static void forget_phases(struct tare_map *phases)
{
    for (size_t i = 0; i < phases->capacity; i++)
        if (phases->entries[i].used)
            free((void *)phases->entries[i].value);
    tare_map_free(phases);
}

int openmp_read(struct team_profile *profiles, struct trace *trace)
{
    size_t names = trace->names.count;
    struct reading reading = {.trace = trace,
                              .profiles = profiles,
                              .roles = NEW(enum role, names),
                              .regions = NEW(uint32_t, names),
                              .threads = NEW(struct team_thread, trace->threads.count)};
    int error = 0;

    for (size_t i = 0; i < names; i++)
        reading.roles[i] = role_of(&trace->names.items[i]);
    EACH (process, &trace->processes) {
        if (!error)
            error = trace_pass(
                trace_read_selected(trace, process->first_thread, process->thread_count,
                                    REGION_TYPES | TEAM_TYPES | TRACE_TYPE(OPENMP_WEIGHT)),
                visit, &reading);
        forget_phases(&reading.phases);
        tare_map_free(&reading.forks);
    }
    for (size_t i = 0; i < names; i++)
        if (reading.regions[i])
            move_to_region(&profiles[i], &profiles[reading.regions[i] - 1]);
    for (size_t i = 0; i < names; i++)
        profiles[i].runtime = fmax(0, profiles[i].runtime);
    for (size_t i = 0; i < trace->threads.count; i++)
        free(reading.threads[i].stack.items);
    free(reading.threads);
    free(reading.regions);
    free(reading.roles);
    return error;
}
