/* OpenMP's teams in OTF2. A team is a communicator of its threads, which begins before their
 * implicit tasks and is known only when all have come, so those events are filled in afterwards.
 * A team of one has none, since Scalasca needs every thread in every team. */
#include "analysis/export/otf2.h"

struct team_member {
    uint32_t thread, depth, index;
};

typedef ARRAY(struct team_member) team_members;

static const char *place_of(const struct export *export, uint32_t name)
{
    return strchrnul(export->trace->names.items[name].text, ' ');
}

/* A barrier with the place of its implicit task is the one that ends the parallel region. The trace
 * does not tell other implicit barriers from explicit ones. */
enum region_use otf2_use_of(const struct export *export, const struct open_otf2_region *region)
{
    const struct otf2_archive *archive = export->state;

    if (!region->in_team || archive->roles[region->name] != ROLE_BARRIER)
        return REGION_PLAIN;
    return strcmp(place_of(export, region->name), place_of(export, region->task)) ? REGION_BARRIER
                                                                                  : REGION_JOIN;
}

static void fill_fork(struct otf2_archive *archive, uint32_t thread,
                      struct open_otf2_region *region, uint32_t size)
{
    struct otf2_event *fork = otf2_stored(archive, thread, region->reserved);

    fork->kind = EVENT_FORK;
    fork->team_size = size;
    region->has_forked = true;
}

void otf2_add_member(struct otf2_archive *archive, uint32_t thread, struct openmp_member member)
{
    struct otf2_location *location = &archive->locations.items[thread];
    uint32_t depth = location->open_regions.count - 1;
    struct open_otf2_region *region = &location->open_regions.items[depth];

    if (member.size < 2 || archive->roles[region->name] != ROLE_TASK || region->is_member)
        return;
    region->in_team = true;
    region->is_member = true;
    region->task = region->name;
    region->team = member.team;
    if (depth && archive->roles[region[-1].name] == ROLE_FORK)
        fill_fork(archive, thread, region - 1, member.size);

    uint64_t *entry = map_at(&archive->incomplete_teams, location->process, member.team);
    if (!*entry)
        *entry = (uintptr_t)NEW(team_members, 1);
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

/* Teams of the same threads have the same list of members, and so one communicator. The list is
 * built from its last member to its first. */
static void complete_team(struct otf2_archive *archive, uint32_t process, uint64_t team)
{
    team_members *members = (team_members *)*map_at(&archive->incomplete_teams, process, team);
    uint64_t list = 0;

    assert(members);
    SORT(members, last_first);
    EACH (member, members)
        list = reference_for(&archive->member_lists, list, member->thread) + 1;
    uint32_t communicator = reference_for(&archive->communicators, list, COMMUNICATOR_OF_TEAM);
    EACH (member, members) {
        struct open_otf2_region *region =
            &archive->locations.items[member->thread].open_regions.items[member->depth];
        struct otf2_event *begin = otf2_stored(archive, member->thread, region->reserved);
        begin->kind = EVENT_TEAM_BEGIN;
        begin->reference = communicator;
        region->communicator = communicator + 1;
    }
    tare_map_remove(&archive->incomplete_teams, process, team);
    free_members(members);
}

uint32_t otf2_leave_team(struct otf2_archive *archive, uint32_t thread,
                         const struct open_otf2_region *region)
{
    if (!region->communicator)
        complete_team(archive, archive->locations.items[thread].process, region->team);
    return region->communicator - 1;
}

void otf2_free_teams(struct otf2_archive *archive)
{
    for (size_t i = 0; i < archive->incomplete_teams.capacity; i++)
        if (archive->incomplete_teams.entries[i].used)
            free_members((team_members *)archive->incomplete_teams.entries[i].value);
}
