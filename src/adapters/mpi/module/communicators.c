#include "adapters/mpi/module/communicators.h"

#include <stdlib.h>

#include "adapters/hash.h"
#include "adapters/mpi/module/job.h"
#include "base/map.h"

enum {
    FIRST_SEEN = 1 /* in place of the origin of one whose creation we have not seen */
};

struct communicator *world;
static struct tare_map by_handle;
static struct tare_map groups;        /* by hash */
static struct tare_map origin_counts; /* by origin, and by members or series */

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash + more + 1) * HASH_MULTIPLIER;
    return (hash ^ hash >> 29) * 0xd6e8feb86659fd93;
}

/* Takes `group`, and returns the one that is kept for its members. */
static const struct rank_group *intern_group(struct rank_group *group)
{
    for (int i = 0; i < group->size; i++) {
        if (group->world_ranks[i] == MPI_UNDEFINED)
            group->world_ranks[i] = TRACE_MPI_OUTSIDE;
        group->hash = mix(group->hash, group->world_ranks[i]);
    }
    tables_lock();
    uint64_t *kept = tare_map_add(&groups, group->hash, 0);
    if (kept && !*kept)
        *kept = (uintptr_t)group;
    else
        free(group);
    const struct rank_group *interned = kept ? (const struct rank_group *)*kept : NULL;
    tables_unlock();
    return interned;
}

static bool translate(MPI_Group members, struct rank_group *group)
{
    int *ranks = calloc(group->size + 1, sizeof *ranks);

    if (!ranks)
        return false;
    for (int i = 0; i < group->size; i++)
        ranks[i] = i;
    bool known = job_translate(members, group->size, ranks, group->world_ranks);
    free(ranks);
    return known;
}

static const struct rank_group *group_of(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group *))
{
    MPI_Group members;
    int size = 0;

    if (get_group(comm, &members) != MPI_SUCCESS)
        return NULL;
    mpi.Group_size(members, &size);
    struct rank_group *group = malloc(sizeof *group + size * sizeof *group->world_ranks);
    if (group) {
        *group = (struct rank_group){.size = size};
        for (int i = 0; i < size; i++)
            group->world_ranks[i] = i;
    }
    bool known = group != NULL;
    if (known && comm != MPI_COMM_WORLD)
        known = translate(members, group);
    mpi.Group_free(&members);
    if (known)
        return intern_group(group);
    free(group);
    return NULL;
}

/* All but its id. */
static bool describe(struct communicator *communicator, MPI_Comm comm)
{
    const struct rank_group *own = group_of(comm, mpi.Comm_group);
    int rank, is_inter;

    if (!own)
        return false;
    mpi.Comm_rank(comm, &rank);
    mpi.Comm_test_inter(comm, &is_inter);
    *communicator = (struct communicator){.identity = {.rank = rank, .size = own->size},
                                          .peers = own,
                                          .members_hash = own->hash,
                                          .is_inter = is_inter};
    if (!is_inter)
        return true;

    /* The trace counts both groups as one; see struct trace_communicator. */
    const struct rank_group *other = group_of(comm, mpi.Comm_remote_group);
    if (!other)
        return false;
    communicator->peers = other;
    communicator->members_hash += other->hash;
    communicator->identity.size += other->size;
    if (world_rank(other, 0) < world_rank(own, 0))
        communicator->identity.rank += other->size;
    return true;
}

static void announce(const struct trace_communicator *identity)
{
    tare_emit(KIND_MPI, 0, TRACE_MPI_COMMUNICATOR, 0, identity, sizeof *identity);
}

/* The caller holds the lock. */
static uint64_t next_number(uint64_t origin, uint64_t members)
{
    uint64_t *count = tare_map_add(&origin_counts, origin, members);

    return count ? ++*count : 0;
}

/* The caller holds the lock. */
static void drop(struct communicator *communicator)
{
    if (!communicator)
        return;
    communicator->users--;
    if (!communicator->users)
        free(communicator);
}

/* The caller holds the lock. */
static struct communicator *copy_with_new_id(const struct communicator *described, uint64_t origin)
{
    struct communicator *copy = malloc(sizeof *copy);

    if (!copy)
        return NULL;
    *copy = *described;
    copy->identity.id =
        mix(mix(origin, copy->members_hash), next_number(origin, copy->members_hash));
    copy->collectives = 0;
    copy->users = 1;
    return copy;
}

static struct communicator *add(MPI_Comm new_comm, const struct communicator *described,
                                uint64_t origin)
{
    tables_lock();
    uint64_t *entry = tare_map_add(&by_handle, (uintptr_t)new_comm, 0);
    struct communicator *earlier = entry ? (struct communicator *)*entry : NULL;
    struct communicator *kept = earlier;
    bool is_new = entry && (!earlier || origin != FIRST_SEEN); /* another thread may be first */
    if (is_new) {
        kept = copy_with_new_id(described, origin);
        *entry = (uintptr_t)kept;
        drop(earlier);
    }
    tables_unlock();
    if (kept && is_new)
        announce(&kept->identity);
    return kept;
}

struct communicator *communicator_add(MPI_Comm new_comm, const struct communicator *parent,
                                      uint64_t tag)
{
    struct communicator described;

    if (new_comm == MPI_COMM_NULL || !describe(&described, new_comm))
        return NULL;
    return add(new_comm, &described, mix(parent ? parent->identity.id : 0, tag));
}

void communicator_add_copy(MPI_Comm new_comm, const struct communicator *parent)
{
    if (parent && new_comm != MPI_COMM_NULL)
        add(new_comm, parent, parent->identity.id);
}

struct trace_communicator communicator_derive(const struct communicator *parent, uint64_t key,
                                              unsigned series)
{
    struct trace_communicator identity = parent->identity;
    uint64_t origin = mix(~identity.id, key);

    tables_lock();
    identity.id = mix(origin, next_number(origin, series));
    tables_unlock();
    announce(&identity);
    return identity;
}

/* The caller holds the lock. */
static struct communicator *look_up(MPI_Comm comm)
{
    const uint64_t *entry = tare_map_find(&by_handle, (uintptr_t)comm, 0);

    return entry ? (struct communicator *)*entry : NULL;
}

void communicator_note_free(struct wrapped_call *call, const MPI_Comm *comm)
{
    call->freed.handle = comm ? *comm : MPI_COMM_NULL;
    tables_lock();
    const struct communicator *known = look_up(call->freed.handle);
    call->freed.id = known ? known->identity.id : 0;
    tables_unlock();
}

/* Another thread may have been given the handle meanwhile. */
void communicator_remove(const struct wrapped_call *call)
{
    tables_lock();
    struct communicator *known = look_up(call->freed.handle);
    if (known && known != world && known->identity.id == call->freed.id) {
        tare_map_remove(&by_handle, (uintptr_t)call->freed.handle, 0);
        drop(known);
    }
    tables_unlock();
}

bool communicator_is_known(MPI_Comm comm)
{
    tables_lock();
    bool known = look_up(comm);
    tables_unlock();
    return known;
}

struct communicator *communicator_retain(MPI_Comm comm)
{
    if (comm == MPI_COMM_WORLD)
        return world;
    tables_lock();
    struct communicator *known = look_up(comm);
    if (known)
        known->users++;
    tables_unlock();
    return known;
}

void communicator_release(struct communicator *communicator)
{
    if (communicator == world)
        return;
    tables_lock();
    drop(communicator);
    tables_unlock();
}

struct communicator *communicator_find(MPI_Comm comm)
{
    struct communicator described;

    tables_lock();
    struct communicator *known = look_up(comm);
    tables_unlock();
    if (known)
        return known;
    if (!describe(&described, comm))
        return NULL;
    return add(comm, &described, FIRST_SEEN);
}
