/* OTF2's communicators: those of MPI, and the teams of OpenMP. Each paradigm has a group of
 * locations, and each communicator a group of places in that one. */
#include "analysis/export/otf2.h"

typedef ARRAY(uint64_t) numbers;

static int by_communicator_and_rank(const void *left, const void *right)
{
    const struct tare_map_entry *a = left, *b = right;

    return a->a != b->a ? COMPARE(a->a, b->a) : COMPARE(a->value, b->value);
}

void otf2_number_members(const struct export *export, struct archive *archive)
{
    const struct tare_map *ranks = &export->arrows.ranks;
    ARRAY(struct tare_map_entry) members = {0};
    uint64_t place = 0;

    for (size_t i = 0; i < ranks->capacity; i++)
        if (ranks->entries[i].used)
            *PUSH(&members) = ranks->entries[i];
    SORT(&members, by_communicator_and_rank);
    EACH (member, &members) {
        place = member > members.items && member[-1].a == member->a ? place + 1 : 0;
        *map_at(&archive->ranks, member->a, member->b) = place;
        if (tare_map_find(&export->arrows.worlds, member->a, 0))
            reference(&archive->communicators, member->a, COMMUNICATOR_OF_MPI);
    }
    free(members.items);
}

static OTF2_GroupRef define_group(struct archive *archive, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, const numbers *members)
{
    OTF2_GlobalDefWriter_WriteGroup(archive->definitions, archive->groups, EMPTY, type, paradigm,
                                    OTF2_GROUP_FLAG_NONE, members->count, members->items);
    return archive->groups++;
}

/* Each rank that is in the trace is its first thread. */
static void group_ranks(const struct trace *trace, struct archive *archive, numbers *groups)
{
    uint64_t *places = NEW(uint64_t, trace->processes.count);
    numbers locations = {0};

    EACH (process, &trace->processes) {
        places[process - trace->processes.items] = locations.count;
        if (process->header.rank >= 0 && process->thread_count)
            *PUSH(&locations) = process->first_thread;
    }
    if (locations.count)
        define_group(archive, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, &locations);
    for (size_t i = 0; i < archive->ranks.capacity; i++) {
        const struct tare_map_entry *rank = &archive->ranks.entries[i];
        const uint64_t *number =
            rank->used ? tare_map_find(&archive->communicators, rank->a, COMMUNICATOR_OF_MPI)
                       : NULL;
        if (number)
            *AT(&groups[*number - 1], rank->value) = places[rank->b];
    }
    free(locations.items);
    free(places);
}

static void group_threads(struct archive *archive, const struct tare_map_entry *communicators,
                          numbers *groups)
{
    struct tare_map_entry *links = by_reference(&archive->team_links);
    uint64_t *places = NEW(uint64_t, archive->locations.count);
    numbers locations = {0};

    for (size_t i = 0; i < archive->locations.count; i++) {
        places[i] = locations.count;
        if (archive->locations.items[i].is_defined)
            *PUSH(&locations) = i;
    }
    define_group(archive, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP, &locations);
    for (size_t i = 0; i < archive->communicators.count; i++) {
        if (communicators[i].b != COMMUNICATOR_OF_TEAM)
            continue;
        for (uint64_t link = communicators[i].a; link; link = links[link - 1].a)
            *PUSH(&groups[i]) = places[links[link - 1].b];
    }
    free(locations.items);
    free(places);
    free(links);
}

void otf2_define_communicators(const struct export *export, struct archive *archive)
{
    struct tare_map_entry *communicators = by_reference(&archive->communicators);
    numbers *groups = NEW(numbers, archive->communicators.count);

    group_ranks(export->trace, archive, groups);
    if (archive->team_links.count)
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
