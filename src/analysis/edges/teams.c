#include "analysis/edges/teams.h"

#define FORK_ORDINAL UINT32_MAX /* in place of a barrier's ordinal */
#define FREE_WAIT_NS 2000       /* a shorter wait has found nothing in its way */

/* An open region. */
struct construct_on_stack {
    enum team_role role;
    struct openmp_arrival place; /* the team around it, and a barrier's ordinal */
    double waited;
    int64_t idle_since; /* its begin, or the end of its latest child */
};

struct teams_thread {
    uint32_t number;
    int64_t time;
    uint64_t events;
    struct weighing weighing;
    ARRAY(struct construct_on_stack) stack;
};

/* A team's fork or one of its barriers, until all members have left it. */
struct team_sync {
    uint64_t wait_group;
    struct point latest; /* arrival */
    uint32_t departures;
    uint32_t name;     /* members may have different ones, and that of the lowest so far counts */
    uint16_t named_by; /* the index of that member */
};

static enum team_role role_of(const struct trace_name *name)
{
    if (name->kind == KIND_OMP_SYNC)
        return openmp_name_is(name->text, OPENMP_BARRIER) ? ROLE_BARRIER : ROLE_WAIT;
    if (name->kind != KIND_OMP)
        return ROLE_WORK;
    if (openmp_name_is(name->text, OPENMP_IMPLICIT_TASK))
        return ROLE_TASK;
    if (openmp_name_is(name->text, OPENMP_PARALLEL) || openmp_name_is(name->text, OPENMP_TEAMS))
        return ROLE_FORK;
    return ROLE_WORK;
}

enum team_role *team_roles(const struct trace *trace)
{
    enum team_role *roles = NEW(enum team_role, trace->names.count);

    for (size_t i = 0; i < trace->names.count; i++)
        roles[i] = role_of(&trace->names.items[i]);
    return roles;
}

static struct construct_on_stack *top_of(const struct teams_thread *thread)
{
    return thread->stack.count ? &thread->stack.items[thread->stack.count - 1] : NULL;
}

static struct point point_in(const struct teams_thread *thread, int64_t time)
{
    return point_at((double)time, thread->number, thread->events);
}

static struct list *sync_at(struct teams *teams, uint64_t team, uint32_t ordinal)
{
    struct list *entry = list_add(&teams->syncs, (struct list_key){team, ordinal});

    if (!entry->first) {
        struct team_sync *sync = pool_take(&teams->pool, sizeof *sync);
        teams->wait_groups++;
        *sync = (struct team_sync){
            .wait_group = wait_group_key(WAIT_GROUP_OF_TEAM, teams->process, teams->wait_groups)};
        entry->first = sync;
    }
    return entry;
}

static void arrive(struct teams *teams, const struct teams_thread *thread, uint64_t team,
                   uint32_t ordinal)
{
    struct team_sync *sync = sync_at(teams, team, ordinal)->first;

    sync->latest = point_in(thread, thread->time);
    if (teams->consumer->arrival)
        teams->consumer->arrival(
            teams->consumer->context,
            &(struct arrival){.point = sync->latest,
                              .wait_group = {sync->wait_group, partitions.own}});
}

/* A member arrives again after each task that it runs inside the barrier, and after a stall. */
void teams_settle(struct teams *teams)
{
    const struct construct_on_stack *top = teams->arriving ? top_of(teams->arriving) : NULL;

    if (top && top->role == ROLE_BARRIER && top->place.member.size)
        arrive(teams, teams->arriving, top->place.member.team, top->place.ordinal);
    teams->arriving = NULL;
}

static void depart(struct teams *teams, struct edge *edge, struct openmp_member member,
                   uint32_t ordinal)
{
    struct list *entry = sync_at(teams, member.team, ordinal);
    struct team_sync *sync = entry->first;

    sync->departures++;
    if (sync->departures == 1 || member.index < sync->named_by) {
        sync->name = edge->name;
        sync->named_by = member.index;
    }
    edge->name = sync->name;
    edge->partner = sync->latest;
    edge->wait_group = (struct wait_group_name){sync->wait_group, partitions.own};
    edge->lacks_partner = !is_known(sync->latest);
    edge->is_bound = true;
    edge->members = member.size;
    edge->is_last = sync->departures >= member.size;
    if (edge->is_last) {
        pool_give(&teams->pool, sync);
        list_remove(&teams->syncs, entry);
    }
}

static void start_member(struct teams *teams, const struct teams_thread *thread,
                         struct openmp_member member)
{
    struct point now = point_in(thread, thread->time);
    struct edge edge = {
        .start = now, .end = now, .since = now.time, .cause = WAIT_FORK, .name = TRACE_NO_NAME};

    depart(teams, &edge, member, FORK_ORDINAL);
    teams->consumer->edge(teams->consumer->context, &edge);
}

static bool awaits_tasks(const struct teams *teams, uint32_t name)
{
    const char *text = teams->trace->names.items[name].text;

    return openmp_name_is(text, OPENMP_TASKWAIT) || openmp_name_is(text, OPENMP_TASKGROUP);
}

/* The trace does not say whom it has waited for. A wait for tasks most likely ended with the last
 * task that has run. A lock was most likely held until now by the thread that last took it at the
 * same place in the code. */
static void guess_partner(struct teams *teams, const struct construct_on_stack *region,
                          struct edge *edge)
{
    struct point *taken = AT(&teams->last_taken, edge->name);
    struct point holder = *taken;

    *taken = edge->end;
    if (edge->end.time - (double)region->idle_since < FREE_WAIT_NS)
        return;
    if (!awaits_tasks(teams, edge->name)) {
        edge->partner = (struct point){edge->end.time, holder.id};
        return;
    }
    edge->cause = WAIT_TASKS;
    if (teams->last_task.time <= (double)region->idle_since)
        return;
    edge->partner = teams->last_task;
    edge->lost -=
        (edge->end.time - edge->partner.time) * teams_weight(teams, thread_of(edge->end)).time;
}

static void end_wait(struct teams *teams, const struct teams_thread *thread,
                     const struct construct_on_stack *region, const struct trace_event *event)
{
    struct edge edge = {.start = point_in(thread, event->begin),
                        .end = point_in(thread, event->time),
                        .since = (double)event->begin,
                        .lost = region->waited,
                        .cause = region->role == ROLE_BARRIER ? WAIT_BARRIER : WAIT_OTHER,
                        .name = event->name,
                        .waited = region->waited};

    if (region->role == ROLE_BARRIER && region->place.member.size) {
        depart(teams, &edge, region->place.member, region->place.ordinal);
        double all_there = fmax(edge.partner.time, (double)region->idle_since);
        edge.lost -= (edge.end.time - all_there) * weight_now(&thread->weighing).time;
        if (edge.lost < 0) /* fmax would lose a NAN */
            edge.lost = 0;
    } else if (region->role == ROLE_WAIT) {
        guess_partner(teams, region, &edge);
    }
    teams->consumer->edge(teams->consumer->context, &edge);
}

static void end_region(struct teams *teams, struct teams_thread *thread,
                       const struct construct_on_stack *region, const struct trace_event *event)
{
    if (is_waiting_role(region->role))
        end_wait(teams, thread, region, event);
    else if (teams->trace->names.items[event->name].kind == KIND_OMP_TASK)
        teams->last_task = point_in(thread, event->time);
    if (--thread->stack.count)
        top_of(thread)->idle_since = event->time;
}

static struct teams_thread *state_of(struct teams *teams, uint32_t number)
{
    const struct trace_process *process = &teams->trace->processes.items[teams->process];

    if (!teams->threads.count)
        GROW(&teams->threads, process->thread_count);
    return &teams->threads.items[number - process->first_thread];
}

void teams_add(struct teams *teams, const struct trace_event *event)
{
    if (!is_type(event->type, TEAMS_READ_TYPES))
        return;
    struct teams_thread *thread = state_of(teams, event->thread);
    struct construct_on_stack *top = top_of(thread);
    uint64_t team;

    if (teams->arriving && (teams->arriving != thread || thread->time != event->time))
        teams_settle(teams);
    if (top && is_waiting_role(top->role))
        top->waited += (double)(event->time - thread->time) * weight_now(&thread->weighing).time;
    thread->number = event->thread;
    thread->time = event->time;
    thread->events++;
    if (event->type == TRACE_BEGIN) {
        struct construct_on_stack region = {.role = teams->roles[event->name],
                                            .idle_since = event->time};
        if (top)
            region.place.member = top->place.member;
        *PUSH(&thread->stack) = region;
    } else if (event->type == TRACE_END && top) {
        end_region(teams, thread, top, event);
    } else if (event->type == OPENMP_MEMBER && top && PAYLOAD(event, &top->place.member)) {
        start_member(teams, thread, top->place.member);
    } else if (event->type == OPENMP_ARRIVAL && top) {
        (void)PAYLOAD(event, &top->place);
    } else if (event->type == OPENMP_OMISSION && top) {
        top->waited = NAN;
    } else if (event->type == OPENMP_FORK && PAYLOAD(event, &team)) {
        arrive(teams, thread, team, FORK_ORDINAL);
    }
    top = top_of(thread);
    if (top && top->role == ROLE_BARRIER)
        teams->arriving = thread;
    weighing_follow(&thread->weighing, teams->trace, event);
}

struct weight teams_weight(const struct teams *teams, uint32_t thread)
{
    uint32_t index = thread - teams->trace->processes.items[teams->process].first_thread;

    return teams->threads.count ? weight_now(&teams->threads.items[index].weighing) : EXACT;
}

void teams_free(struct teams *teams)
{
    EACH (thread, &teams->threads)
        free(thread->stack.items);
    free(teams->threads.items);
    free(teams->last_taken.items);
    free(teams->syncs.entries);
    pool_free(&teams->pool);
}
