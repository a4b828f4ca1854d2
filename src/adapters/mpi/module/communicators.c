#include "adapters/mpi/module/communicators.h"

#include "adapters/mpi/module/job.h"
#include "base/map.h"

enum {
    FIRST_SEEN = 1 /* in place of an origin */
};

struct communicator *world;
static struct tare_map by_handle;
static struct tare_map groups;      /* by hash */
static struct tare_map made_before; /* origin, members or side -> count */

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash + more + 1) * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 29) * 0xd6e8feb86659fd93;
}

/* Takes `group`, and returns the one that is kept for its members. */
static const struct group *share(struct group *group)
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
    const struct group *shared = kept ? (const struct group *)*kept : NULL;
    tables_unlock();
    return shared;
}

static bool translate(MPI_Group members, struct group *group)
{
    int *ranks = calloc(group->size + 1, sizeof *ranks);

    for (int i = 0; ranks && i < group->size; i++)
        ranks[i] = i;
    bool known = ranks && job_translate(members, group->size, ranks, group->world_ranks);
    free(ranks);
    return known;
}

static const struct group *group_of(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group *))
{
    MPI_Group members;
    int size = 0;

    if (get_group(comm, &members) != MPI_SUCCESS)
        return NULL;
    mpi.Group_size(members, &size);
    struct group *group = malloc(sizeof *group + size * sizeof *group->world_ranks);
    if (group) {
        *group = (struct group){.size = size};
        for (int i = 0; i < size; i++)
            group->world_ranks[i] = i;
    }
    bool known = group && (comm == MPI_COMM_WORLD || translate(members, group));
    mpi.Group_free(&members);
    if (known)
        return share(group);
    free(group);
    return NULL;
}

/* All but its id. */
static bool describe(struct communicator *communicator, MPI_Comm comm)
{
    const struct group *own = group_of(comm, mpi.Comm_group);
    int rank, is_inter;

    if (!own)
        return false;
    mpi.Comm_rank(comm, &rank);
    mpi.Comm_test_inter(comm, &is_inter);
    *communicator =
        (struct communicator){{0, rank, own->size}, own, own->hash, .is_inter = is_inter};
    if (!is_inter)
        return true;
    const struct group *other = communicator->peers = group_of(comm, mpi.Comm_remote_group);
    if (!other)
        return false;
    communicator->members += other->hash;
    communicator->place.size += other->size;
    communicator->place.rank += world_rank(other, 0) < world_rank(own, 0) ? other->size : 0;
    return true;
}

static void announce(const struct trace_communicator *place)
{
    tare_emit(KIND_MPI, 0, TRACE_MPI_COMMUNICATOR, 0, place, sizeof *place);
}

/* The caller holds the lock. */
static uint64_t next_number(uint64_t origin, uint64_t members)
{
    uint64_t *count = tare_map_add(&made_before, origin, members);

    return count ? ++*count : 0;
}

/* The caller holds the lock. */
static void drop(struct communicator *communicator)
{
    if (communicator && !--communicator->users)
        free(communicator);
}

static struct communicator *add(MPI_Comm made, const struct communicator *described,
                                uint64_t origin)
{
    tables_lock();
    uint64_t *entry = tare_map_add(&by_handle, (uintptr_t)made, 0);
    struct communicator *earlier = entry ? (struct communicator *)*entry : NULL, *kept = earlier;
    bool is_new = entry && (!earlier || origin != FIRST_SEEN); /* another thread may be first */
    if (is_new && (kept = malloc(sizeof *kept))) {
        *kept = *described;
        kept->place.id = mix(mix(origin, kept->members), next_number(origin, kept->members));
        kept->collectives = 0;
        kept->users = 1;
    }
    if (is_new) {
        *entry = (uintptr_t)kept;
        drop(earlier);
    }
    tables_unlock();
    if (kept && is_new)
        announce(&kept->place);
    return kept;
}

struct communicator *communicator_add(MPI_Comm made, const struct communicator *parent,
                                      uint64_t tag)
{
    struct communicator described;

    if (made == MPI_COMM_NULL || !describe(&described, made))
        return NULL;
    return add(made, &described, mix(parent ? parent->place.id : 0, tag));
}

void communicator_add_copy(MPI_Comm made, const struct communicator *parent)
{
    if (parent && made != MPI_COMM_NULL)
        add(made, parent, parent->place.id);
}

struct trace_communicator communicator_derive(const struct communicator *parent, uint64_t key,
                                              unsigned side)
{
    struct trace_communicator place = parent->place;
    uint64_t origin = mix(~place.id, key);

    tables_lock();
    place.id = mix(origin, next_number(origin, side));
    tables_unlock();
    announce(&place);
    return place;
}

/* The caller holds the lock. */
static struct communicator *look_up(MPI_Comm comm)
{
    const uint64_t *entry = tare_map_find(&by_handle, (uintptr_t)comm, 0);

    return entry ? (struct communicator *)*entry : NULL;
}

void communicator_note_free(struct call *call, const MPI_Comm *comm)
{
    call->freed.handle = comm ? *comm : MPI_COMM_NULL;
    tables_lock();
    const struct communicator *known = look_up(call->freed.handle);
    call->freed.id = known ? known->place.id : 0;
    tables_unlock();
}

/* Another thread may have been given the handle meanwhile. */
void communicator_remove(const struct call *call)
{
    tables_lock();
    struct communicator *known = look_up(call->freed.handle);
    if (known && known != world && known->place.id == call->freed.id) {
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

struct communicator *communicator_hold(MPI_Comm comm)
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
    return known || !describe(&described, comm) ? known : add(comm, &described, FIRST_SEEN);
}
