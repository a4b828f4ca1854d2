#include "adapters/mpi/module/call.h"

#include "adapters/mpi/module/requests.h"

THREAD_LOCAL enum place place;
_Atomic bool records_messages, threads_share_mpi;
pthread_mutex_t tables_mutex = PTHREAD_MUTEX_INITIALIZER;

/* glibc's longjmp runs the handlers of this list for the frames that it leaves. They are part of
 * its ABI, but no header declares them any more. */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

static void finish(void *context)
{
    struct call *call = context;

    if (RARELY(call->left))
        return;
    call->left = true;
    if (RARELY(!call->end))
        call_returned(call);
    if (RARELY(call->status))
        finish_failed_transfer(call);
    if (call->count)
        release(call);
    if (RARELY(call->held))
        communicator_release(call->held);
    tare_end_at(call->region, call->end);
    place_return(&call->outer);
    *call->errno_address = call->saved_errno;
}

void call_enter(struct call *call, const struct target *target, const char *name,
                _Atomic tare_region_t *region)
{
    call->errno_address = &errno;
    call->saved_errno = errno;
    if (RARELY(!*region))
        *region = tare_region_of_kind(name, KIND_MPI);
    call->region = *region;
    call->outer = place_enter(target);
    call->end = call->count = 0;
    call->recorded = records_messages;
    call->some_pending = call->left = false;
    call->status = NULL;
    call->held = NULL;
    /* Only the outermost, since calls of user-level threads need not end in order. */
    if (call->outer == IN_PROGRAM)
        _pthread_cleanup_push(&call->on_jump, finish, call);
    tare_begin_at(call->region, call->begin = tare_now());
}

bool call_took_effect(struct call *call, int error, bool is_blocking_collective)
{
    int class = MPI_ERR_UNKNOWN;

    mpi.Error_class(error, &class);
    call->some_pending = class == MPI_ERR_IN_STATUS;
    /* That is how MPICH tells some members of a collective that the sizes did not agree. */
    return call->some_pending || class == MPI_ERR_TRUNCATE ||
           (is_blocking_collective && class == MPI_ERR_OTHER);
}

void call_leave(struct call *call)
{
    if (call->outer == IN_PROGRAM && !call->left)
        _pthread_cleanup_pop(&call->on_jump, false);
    finish(call);
}
