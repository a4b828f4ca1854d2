#include "adapters/mpi/module/job.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "adapters/mpi/module/requests.h"
#include "base/array.h"
#include "record/identity.h"

int job_rank;
static _Atomic bool has_world; /* between MPI_Init and MPI_Finalize */
static ARRAY(MPI_Session) sessions;

/* Held while a session's group is in use, so that another thread does not end that session. */
static pthread_mutex_t sessions_mutex = PTHREAD_MUTEX_INITIALIZER;

/* Gives the group of all the job's processes. If it succeeds, unlock_job_group must follow. */
static bool lock_job_group(MPI_Group *everyone)
{
    int error = MPI_ERR_OTHER;

    pthread_mutex_lock(&sessions_mutex);
    if (has_world)
        error = mpi.Comm_group(MPI_COMM_WORLD, everyone);
    else if (sessions.items && sessions.count)
        error = mpi.Group_from_session_pset(sessions.items[0], "mpi://WORLD", everyone);
    if (error != MPI_SUCCESS)
        pthread_mutex_unlock(&sessions_mutex);
    return error == MPI_SUCCESS;
}

static void unlock_job_group(MPI_Group *everyone)
{
    mpi.Group_free(everyone);
    pthread_mutex_unlock(&sessions_mutex);
}

bool job_translate(MPI_Group members, int count, const int *ranks, int *world_ranks)
{
    MPI_Group everyone;

    if (!lock_job_group(&everyone))
        return false;
    mpi.Group_translate_ranks(members, count, ranks, everyone, world_ranks);
    unlock_job_group(&everyone);
    return true;
}

/* A spawned job may have its parent's name. */
static void start_recording(bool spawned)
{
    static _Atomic bool named;
    MPI_Group everyone;
    char name[32];
    int ranks = 0;

    if (!lock_job_group(&everyone))
        return;
    mpi.Group_size(everyone, &ranks);
    mpi.Group_rank(everyone, &job_rank);
    unlock_job_group(&everyone);
    tare_trace_rank(job_rank, ranks);
    records_messages = true;
    if (atomic_exchange(&named, true))
        return;
    snprintf(name, sizeof name, "%" PRIx64 "%s", tare_launch_id(), spawned ? " spawned" : "");
    tare_trace_property(TRACE_MPI_JOB, name);
}

void job_start(struct wrapped_call *call)
{
    int started = false, threading;
    MPI_Comm parent;

    /* Serial stubs ahead of the library may have taken the call. */
    if (!tare_is_traced() || mpi.Initialized(&started) != MPI_SUCCESS || !started)
        return;
    mpi.Query_thread(&threading);
    if (threading == MPI_THREAD_MULTIPLE)
        threads_share_mpi = true;
    has_world = true;
    mpi.Comm_get_parent(&parent);
    start_recording(parent != MPI_COMM_NULL);
    world = communicator_find(MPI_COMM_WORLD);
    communicator_find(MPI_COMM_SELF);
    if (parent != MPI_COMM_NULL)
        communicator_find(parent);
    start_collective(call, world, COLLECTIVE_INIT, FLOW_ALL_TO_ALL, TRACE_MPI_ANY, 0, 0, NULL,
                     false);
}

void job_finish(struct wrapped_call *call)
{
    start_collective(call, world, COLLECTIVE_FINALIZE, FLOW_ALL_TO_ALL, TRACE_MPI_ANY, 0, 0, NULL,
                     false);
    has_world = false;
    if (!sessions.count)
        abandon_all(call->end);
}

/* Each session has a level of threading of its own, and any thread may start one. */
void job_start_session(MPI_Session session)
{
    if (!tare_is_traced() || !mpi.Group_from_session_pset)
        return;
    threads_share_mpi = true;
    pthread_mutex_lock(&sessions_mutex);
    MPI_Session *kept = ARRAY_APPEND(&sessions);
    if (kept)
        *kept = session;
    pthread_mutex_unlock(&sessions_mutex);
    start_recording(false);
}

void job_finish_session(struct wrapped_call *call, const MPI_Session *session)
{
    pthread_mutex_lock(&sessions_mutex);
    for (size_t i = 0; session && i < sessions.count; i++)
        if (sessions.items[i] == *session)
            sessions.items[i] = sessions.items[--sessions.count];
    bool was_last = !sessions.count && !has_world;
    pthread_mutex_unlock(&sessions_mutex);
    if (was_last)
        abandon_all(call->begin);
}
