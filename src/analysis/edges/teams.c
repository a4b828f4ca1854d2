#include "analysis/edges/teams.h"

#define FORK UINT32_MAX /* in place of a barrier's ordinal */
#define FREE_WAIT_NS 2000

/* An open region. */
struct team_level {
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
    ARRAY(struct team_level) levels;
};

struct team_meeting {
    uint64_t wait_group;
    struct point latest; /* arrival */
    uint32_t departures;
    uint32_t name; /* as the first member by index that has left it calls it */
    uint16_t namer;
};

static enum team_role role_of(const struct trace_name *name)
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

enum team_role *team_roles(const struct trace *trace)
{
    enum team_role *roles = NEW(enum team_role, trace->names.count);

    for (size_t i = 0; i < trace->names.count; i++)
        roles[i] = role_of(&trace->names.items[i]);
    return roles;
}

static struct team_level *top_of(const struct teams_thread *thread)
{
    return thread->levels.count ? &thread->levels.items[thread->levels.count - 1] : NULL;
}

static struct point point_in(const struct teams_thread *thread, int64_t time)
{
    return point_at((double)time, thread->number, thread->events);
}

static struct list *meeting_at(struct teams *teams, uint64_t team, uint32_t ordinal)
{
    struct list *entry = list_add(&teams->meetings, (struct list_key){team, ordinal});

    if (!entry->first)
        *(struct team_meeting *)(entry->first =
                                     pool_take(&teams->pool, sizeof(struct team_meeting))) =
            (struct team_meeting){.wait_group = wait_group_key(WAIT_GROUP_OF_TEAM, teams->process,
                                                               ++teams->wait_groups)};
    return entry;
}

static void arrive(struct teams *teams, const struct teams_thread *thread, uint64_t team,
                   uint32_t ordinal)
{
    struct team_meeting *meeting = meeting_at(teams, team, ordinal)->first;

    meeting->latest = point_in(thread, thread->time);
    if (teams->consumer->arrival)
        teams->consumer->arrival(
            teams->consumer->context,
            &(struct arrival){.point = meeting->latest,
                              .wait_group = {meeting->wait_group, partitions.own}});
}

/* A member arrives again after each task that it runs inside the barrier, and after a stall. */
void teams_settle(struct teams *teams)
{
    const struct team_level *top = teams->arriving ? top_of(teams->arriving) : NULL;

    if (top && top->role == ROLE_BARRIER && top->place.member.size)
        arrive(teams, teams->arriving, top->place.member.team, top->place.ordinal);
    teams->arriving = NULL;
}

static void depart(struct teams *teams, struct edge *edge, struct openmp_member member,
                   uint32_t ordinal)
{
    struct list *entry = meeting_at(teams, member.team, ordinal);
    struct team_meeting *meeting = entry->first;

    if (!meeting->departures++ || member.index < meeting->namer) {
        meeting->name = edge->name;
        meeting->namer = member.index;
    }
    edge->name = meeting->name;
    edge->partner = meeting->latest;
    edge->wait_group = (struct wait_group_name){meeting->wait_group, partitions.own};
    edge->lacks_partner = !is_known(meeting->latest);
    edge->is_bound = true;
    edge->members = member.size;
    edge->is_last = meeting->departures >= member.size;
    if (edge->is_last) {
        pool_give(&teams->pool, meeting);
        list_remove(&teams->meetings, entry);
    }
}

static void start_member(struct teams *teams, const struct teams_thread *thread,
                         struct openmp_member member)
{
    struct point now = point_in(thread, thread->time);
    struct edge edge = {
        .start = now, .end = now, .since = now.time, .cause = WAIT_FORK, .name = TRACE_NO_NAME};

    depart(teams, &edge, member, FORK);
    teams->consumer->edge(teams->consumer->context, &edge);
}

static bool awaits_tasks(const struct teams *teams, uint32_t name)
{
    const char *text = teams->trace->names.items[name].text;

    return openmp_name_is(text, OPENMP_TASKWAIT) || openmp_name_is(text, OPENMP_TASKGROUP);
}

/* Tasks are awaited until the last has run. A lock was most likely held by the thread that took it
 * last at the same place, until now. A short wait has found neither in its way. */
static void guess_partner(struct teams *teams, const struct team_level *level, struct edge *edge)
{
    struct point *taken = AT(&teams->last_taken, edge->name), holder = *taken;

    *taken = edge->end;
    if (edge->end.time - (double)level->idle_since < FREE_WAIT_NS)
        return;
    if (!awaits_tasks(teams, edge->name)) {
        edge->partner = (struct point){edge->end.time, holder.id};
        return;
    }
    edge->cause = WAIT_TASKS;
    if (teams->last_task.time <= (double)level->idle_since)
        return;
    edge->partner = teams->last_task;
    edge->lost -=
        (edge->end.time - edge->partner.time) * teams_weight(teams, thread_of(edge->end)).time;
}

static void end_wait(struct teams *teams, const struct teams_thread *thread,
                     const struct team_level *level, const struct trace_event *event)
{
    struct edge edge = {.start = point_in(thread, event->begin),
                        .end = point_in(thread, event->time),
                        .since = (double)event->begin,
                        .lost = level->waited,
                        .cause = level->role == ROLE_BARRIER ? WAIT_BARRIER : WAIT_OTHER,
                        .name = event->name,
                        .waited = level->waited};

    if (level->role == ROLE_BARRIER && level->place.member.size) {
        depart(teams, &edge, level->place.member, level->place.ordinal);
        double all_there = fmax(edge.partner.time, (double)level->idle_since);
        edge.lost -= (edge.end.time - all_there) * weight_now(&thread->weighing).time;
        edge.lost = edge.lost < 0 ? 0 : edge.lost;
    } else if (level->role == ROLE_WAIT) {
        guess_partner(teams, level, &edge);
    }
    teams->consumer->edge(teams->consumer->context, &edge);
}

static void end_level(struct teams *teams, struct teams_thread *thread,
                      const struct team_level *level, const struct trace_event *event)
{
    if (level->role >= ROLE_BARRIER)
        end_wait(teams, thread, level, event);
    else if (teams->trace->names.items[event->name].kind == KIND_OMP_TASK)
        teams->last_task = point_in(thread, event->time);
    if (--thread->levels.count)
        top_of(thread)->idle_since = event->time;
}

static struct teams_thread *state_of(struct teams *teams, uint32_t number)
{
    const struct trace_process *process = &teams->trace->processes.items[teams->process];

    if (!teams->threads.count)
        AT(&teams->threads, process->thread_count - 1);
    return &teams->threads.items[number - process->first_thread];
}

void teams_add(struct teams *teams, const struct trace_event *event)
{
    if (!is_type(event->type, TEAMS_READ_TYPES))
        return;
    struct teams_thread *thread = state_of(teams, event->thread);
    struct team_level *top = top_of(thread);
    uint64_t team;

    if (teams->arriving && (teams->arriving != thread || thread->time != event->time))
        teams_settle(teams);
    if (top && top->role >= ROLE_BARRIER)
        top->waited += (double)(event->time - thread->time) * weight_now(&thread->weighing).time;
    thread->number = event->thread;
    thread->time = event->time;
    thread->events++;
    if (event->type == TRACE_BEGIN) {
        struct team_level level = {teams->roles[event->name], .idle_since = event->time};
        level.place.member = top ? top->place.member : level.place.member;
        *PUSH(&thread->levels) = level;
    } else if (event->type == TRACE_END && top) {
        end_level(teams, thread, top, event);
    } else if (event->type == OPENMP_MEMBER && top && PAYLOAD(event, &top->place.member)) {
        start_member(teams, thread, top->place.member);
    } else if (event->type == OPENMP_ARRIVAL && top) {
        (void)PAYLOAD(event, &top->place);
    } else if (event->type == OPENMP_OMISSION && top) {
        top->waited = NAN;
    } else if (event->type == OPENMP_FORK && PAYLOAD(event, &team)) {
        arrive(teams, thread, team, FORK);
    }
    top = top_of(thread);
    if (top && top->role == ROLE_BARRIER)
        teams->arriving = thread;
    weighing_follow(&thread->weighing, teams->trace, event);
}

struct weight teams_weight(const struct teams *teams, uint32_t thread)
{
    thread -= teams->trace->processes.items[teams->process].first_thread;
    return teams->threads.count ? weight_now(&teams->threads.items[thread].weighing) : EXACT;
}

void teams_free(struct teams *teams)
{
    EACH (thread, &teams->threads)
        free(thread->levels.items);
    free(teams->threads.items);
    free(teams->last_taken.items);
    free(teams->meetings.entries);
    pool_free(&teams->pool);
}
