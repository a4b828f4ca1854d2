#include "adapters/mpi/communicators.h"

#include <string.h>

#include "base/map.h"

struct communicator *world;
static uint64_t job_id;
static struct tare_map by_handle;
static struct tare_map groups;      /* hash -> world ranks */
static struct tare_map made_before; /* parent, members -> count */

struct members {
    const int *world_ranks;
    int size;
    uint64_t hash;
};

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static const int *keep(int *world_ranks, uint64_t hash)
{
    tables_lock();
    uint64_t *kept = tare_map_add(&groups, hash, 0);
    if (kept && !*kept)
        *kept = (uintptr_t)world_ranks;
    else
        free(world_ranks);
    const int *shared = kept ? (const int *)*kept : NULL;
    tables_unlock();
    return shared;
}

static struct members members_of(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group *))
{
    struct members members = {.hash = 1};
    MPI_Group group, everyone;

    get_group(comm, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    PMPI_Group_size(group, &members.size);
    int *ranks = calloc(members.size + 1, sizeof *ranks),
        *world_ranks = calloc(members.size + 1, sizeof *ranks);
    if (ranks && world_ranks) {
        for (int i = 0; i < members.size; i++)
            ranks[i] = i;
        PMPI_Group_translate_ranks(group, members.size, ranks, everyone, world_ranks);
        for (int i = 0; i < members.size; i++) {
            world_ranks[i] = world_ranks[i] == MPI_UNDEFINED ? TRACE_MPI_OUTSIDE : world_ranks[i];
            members.hash = mix(members.hash, world_ranks[i]);
        }
        members.world_ranks = keep(world_ranks, members.hash);
    } else {
        free(world_ranks);
    }
    free(ranks);
    PMPI_Group_free(&group);
    PMPI_Group_free(&everyone);
    return members;
}

/* Its id is the hash of its members so far. */
static bool describe(struct communicator *communicator, MPI_Comm comm)
{
    struct members own = members_of(comm, PMPI_Comm_group);
    int rank, is_inter;

    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_test_inter(comm, &is_inter);
    *communicator = (struct communicator){{own.hash, rank, own.size}, own.world_ranks, is_inter, 0};
    if (!is_inter || !own.world_ranks)
        return own.world_ranks;
    struct members other = members_of(comm, PMPI_Comm_remote_group);
    communicator->world_ranks = other.world_ranks;
    communicator->place.id += other.hash;
    communicator->place.size += other.size;
    communicator->place.rank +=
        other.world_ranks && other.world_ranks[0] < own.world_ranks[0] ? other.size : 0;
    return other.world_ranks;
}

static struct communicator *add(MPI_Comm made, MPI_Comm like, uint64_t parent)
{
    struct communicator *communicator = malloc(sizeof *communicator);
    uint64_t *count = NULL, *entry = NULL;
    bool described = communicator && describe(communicator, like);

    tables_lock();
    if (described && (count = tare_map_add(&made_before, parent, communicator->place.id)) &&
        (entry = tare_map_add(&by_handle, (uintptr_t)made, 0))) {
        communicator->place.id = mix(mix(mix(job_id, parent), communicator->place.id), ++*count);
        free((void *)*entry);
        *entry = (uintptr_t)communicator;
    }
    tables_unlock();
    if (!entry) {
        free(communicator);
        return NULL;
    }
    tare_emit(KIND_MPI, 0, TRACE_MPI_COMMUNICATOR, 0, &communicator->place,
              sizeof communicator->place);
    return communicator;
}

void communicators_start(uint64_t job)
{
    job_id = job;
    world = add(MPI_COMM_WORLD, MPI_COMM_WORLD, 0);
}

void communicator_add(MPI_Comm made, MPI_Comm like, MPI_Comm parent)
{
    const struct communicator *known = parent == MPI_COMM_NULL ? NULL : communicator_of(parent);

    if (world && made != MPI_COMM_NULL)
        add(made, like, known ? known->place.id : 0);
}

void communicator_remove(const MPI_Comm *comm)
{
    tables_lock();
    const uint64_t *entry =
        comm && *comm != MPI_COMM_WORLD ? tare_map_find(&by_handle, (uintptr_t)*comm, 0) : NULL;
    if (entry) {
        free((void *)*entry);
        tare_map_remove(&by_handle, (uintptr_t)*comm, 0);
    }
    tables_unlock();
}

/* MPI_COMM_SELF, and what spawning and connecting make, are first seen here. */
struct communicator *communicator_find(MPI_Comm comm)
{
    tables_lock();
    const uint64_t *entry = tare_map_find(&by_handle, (uintptr_t)comm, 0);
    struct communicator *known = entry ? (struct communicator *)*entry : NULL;
    tables_unlock();
    return known || !world ? known : add(comm, comm, 1);
}
