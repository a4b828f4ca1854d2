#include "adapters/mpi/module/call.h"

#include "adapters/mpi/module/requests.h"
#include "timing/sites.h"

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
    if (call->polls)
        tare_poll_end(call->region, call->end);
    else
        inline_end(call->region, call->end);
    place_return(&call->outer);
    *call->errno_address = call->saved_errno;
}

static struct site name_caller(uint64_t key, const void *unused)
{
    (void)unused;
    return (struct site){.region = tare_code_name(TRACE_MPI_CALLER, KIND_MPI, site_address(key))};
}

/* 0 where no trace would hold it. */
HOT tare_region_t caller_at(const void *address)
{
    if (!tare_this_thread->writes_events && (tare_this_thread->started || !tare_is_traced()))
        return 0;
    tare_region_t name =
        site_find(site_key(SITE_MPI, (uintptr_t)address - 1), name_caller, NULL).region;
    return name < REGION_REFUSED ? name : 0;
}

HOT void begin_call(struct call *call, tare_region_t caller)
{
    call->begin = inline_now();
    if (call->polls)
        return tare_poll_begin(call->region, caller, call->begin);
    inline_begin(KIND_MPI, call->region, call->begin);
    if (caller && (RARELY(caller > tare_this_thread->inline_names) ||
                   !inline_is_innermost(call->region) || !inline_op(KIND_MPI, OP_CALLER, caller)))
        tare_note_caller(call->region, caller);
}

void call_enter(struct call *call, const struct target *target, const void *caller,
                const char *name, _Atomic tare_region_t *region, bool polls)
{
    call->errno_address = &errno;
    call->saved_errno = errno;
    if (RARELY(!*region))
        *region = tare_region_of_kind(name, KIND_MPI);
    call->polls = polls;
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
    begin_call(call, caller_at(caller));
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
