/* OpenMP's teams in OTF2. A team is a communicator of its threads, which begins before their
 * implicit tasks and is known only when all have come, so those events are filled in afterwards.
 * A team of one has none, since Scalasca needs every thread in every team. */
#include "analysis/export/otf2.h"

struct team_member {
    uint32_t thread, depth, index;
};

typedef ARRAY(struct team_member) team_members;

static struct otf2_event *stored(struct archive *archive, uint32_t thread, uint64_t number)
{
    return store_write(archive->events, thread, number);
}

static const char *place_of(const struct export *export, uint32_t name)
{
    return strchrnul(export->trace->names.items[name].text, ' ');
}

/* The trace does not tell other implicit barriers from explicit ones. */
enum region_use otf2_use_of(const struct export *export, const struct otf2_level *level)
{
    const struct archive *archive = export->state;

    if (!level->in_team || archive->roles[level->name] != ROLE_BARRIER)
        return REGION_PLAIN;
    return strcmp(place_of(export, level->name), place_of(export, level->task)) ? REGION_BARRIER
                                                                                : REGION_JOIN;
}

static void fill_fork(struct archive *archive, uint32_t thread, struct otf2_level *level,
                      uint32_t size)
{
    struct otf2_event *fork = stored(archive, thread, level->kept);

    fork->kind = EVENT_FORK;
    fork->reference = size;
    level->has_forked = true;
}

void otf2_add_member(struct archive *archive, uint32_t thread, struct openmp_member member)
{
    struct location *location = &archive->locations.items[thread];
    uint32_t depth = location->levels.count - 1;
    struct otf2_level *level = &location->levels.items[depth];

    if (member.size < 2 || archive->roles[level->name] != ROLE_TASK || level->is_member)
        return;
    level->in_team = level->is_member = true;
    level->task = level->name;
    level->team = member.team;
    if (depth && archive->roles[level[-1].name] == ROLE_FORK)
        fill_fork(archive, thread, level - 1, member.size);

    uint64_t *entry = map_at(&archive->gathering, location->process, member.team);
    *entry = *entry ? *entry : (uintptr_t)NEW(team_members, 1);
    *PUSH((team_members *)*entry) = (struct team_member){thread, depth, member.index};
}

static int last_first(const void *left, const void *right)
{
    const struct team_member *a = left, *b = right;

    return a->index != b->index ? COMPARE(b->index, a->index) : COMPARE(b->thread, a->thread);
}

static void free_members(team_members *members)
{
    free(members->items);
    free(members);
}

/* Teams of the same threads have the same chain of links, and so one communicator. From the
 * chain's end, the links give the members in their order. */
static void complete_team(struct archive *archive, uint32_t process, uint64_t team)
{
    team_members *members = (team_members *)*map_at(&archive->gathering, process, team);
    uint64_t link = 0;

    SORT(members, last_first);
    EACH (member, members)
        link = reference(&archive->team_links, link, member->thread) + 1;
    uint32_t communicator = reference(&archive->communicators, link, COMMUNICATOR_OF_TEAM);
    EACH (member, members) {
        struct otf2_level *level =
            &archive->locations.items[member->thread].levels.items[member->depth];
        struct otf2_event *begin = stored(archive, member->thread, level->kept);
        begin->kind = EVENT_TEAM_BEGIN;
        begin->reference = communicator;
        level->communicator = communicator + 1;
    }
    tare_map_remove(&archive->gathering, process, team);
    free_members(members);
}

uint32_t otf2_leave_team(struct archive *archive, uint32_t thread, const struct otf2_level *level)
{
    if (!level->communicator)
        complete_team(archive, archive->locations.items[thread].process, level->team);
    return level->communicator - 1;
}

void otf2_free_teams(struct archive *archive)
{
    for (size_t i = 0; i < archive->gathering.capacity; i++)
        if (archive->gathering.entries[i].used)
            free_members((team_members *)archive->gathering.entries[i].value);
}
