/* OTF2's communicators: those of MPI, and the teams of OpenMP. Each paradigm has a group of
 * locations, and each communicator a group of places in that one. */
#include "analysis/export/otf2.h"

typedef ARRAY(uint64_t) number_list;

static int by_communicator_and_rank(const void *left, const void *right)
{
    const struct tare_map_entry *a = left, *b = right;

    return a->a != b->a ? COMPARE(a->a, b->a) : COMPARE(a->value, b->value);
}

void otf2_number_members(const struct export *export, struct otf2_archive *archive)
{
    const struct tare_map *ranks = &export->arrows.ranks;
    ARRAY(struct tare_map_entry) members = {0};
    uint64_t place = 0;

    for (size_t i = 0; i < ranks->capacity; i++)
        if (ranks->entries[i].used)
            *PUSH(&members) = ranks->entries[i];
    SORT(&members, by_communicator_and_rank);
    EACH (member, &members) {
        uint64_t communicator = member->a, process = member->b;
        if (member > members.items && member[-1].a != communicator)
            place = 0;
        *map_at(&archive->ranks, communicator, process) = place++;
        /* A world is defined even if no event names it. */
        if (tare_map_find(&export->arrows.worlds, communicator, 0))
            reference_for(&archive->communicators, communicator, COMMUNICATOR_OF_MPI);
    }
    free(members.items);
}

static OTF2_GroupRef define_group(struct otf2_archive *archive, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, const number_list *members)
{
    OTF2_GlobalDefWriter_WriteGroup(archive->definitions, archive->groups, EMPTY_STRING, type,
                                    paradigm, OTF2_GROUP_FLAG_NONE, members->count, members->items);
    return archive->groups++;
}

/* Defines MPI's group of locations, in which each rank is its first thread, and fills the `groups`
 * of its communicators. */
static void group_ranks(const struct trace *trace, struct otf2_archive *archive,
                        number_list *groups)
{
    uint64_t *places = NEW(uint64_t, trace->processes.count);
    number_list locations = {0};

    EACH (process, &trace->processes) {
        places[process - trace->processes.items] = locations.count;
        if (process->header.rank >= 0 && process->thread_count)
            *PUSH(&locations) = process->first_thread;
    }
    if (locations.count)
        define_group(archive, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, &locations);
    for (size_t i = 0; i < archive->ranks.capacity; i++) {
        const struct tare_map_entry *rank = &archive->ranks.entries[i];
        if (!rank->used)
            continue;
        const uint64_t *number =
            tare_map_find(&archive->communicators, rank->a, COMMUNICATOR_OF_MPI);
        if (number)
            *AT(&groups[*number - 1], rank->value) = places[rank->b];
    }
    free(locations.items);
    free(places);
}

/* The same for OpenMP and its teams. */
static void group_threads(struct otf2_archive *archive, const struct tare_map_entry *communicators,
                          number_list *groups)
{
    struct tare_map_entry *lists = by_reference(&archive->member_lists);
    uint64_t *places = NEW(uint64_t, archive->locations.count);
    number_list locations = {0};

    for (size_t i = 0; i < archive->locations.count; i++) {
        places[i] = locations.count;
        if (archive->locations.items[i].is_defined)
            *PUSH(&locations) = i;
    }
    define_group(archive, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP, &locations);
    for (size_t i = 0; i < archive->communicators.count; i++) {
        if (communicators[i].b != COMMUNICATOR_OF_TEAM)
            continue;
        for (uint64_t list = communicators[i].a; list; list = lists[list - 1].a)
            *PUSH(&groups[i]) = places[lists[list - 1].b];
    }
    free(locations.items);
    free(places);
    free(lists);
}

void otf2_define_communicators(const struct export *export, struct otf2_archive *archive)
{
    struct tare_map_entry *communicators = by_reference(&archive->communicators);
    number_list *groups = NEW(number_list, archive->communicators.count);

    group_ranks(export->trace, archive, groups);
    if (archive->member_lists.count)
        group_threads(archive, communicators, groups);
    for (size_t i = 0; i < archive->communicators.count; i++) {
        bool is_team = communicators[i].b == COMMUNICATOR_OF_TEAM;
        OWNED *name = !is_team && tare_map_find(&export->arrows.worlds, communicators[i].a, 0)
                          ? text_of("MPI_COMM_WORLD")
                          : text_of("%s %zu", is_team ? "team" : "communicator", i);
        OTF2_GroupRef group =
            define_group(archive, OTF2_GROUP_TYPE_COMM_GROUP,
                         is_team ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_MPI, &groups[i]);
        OTF2_GlobalDefWriter_WriteComm(archive->definitions, i, otf2_define_string(archive, name),
                                       group, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
        free(groups[i].items);
    }
    free(groups);
    free(communicators);
}
