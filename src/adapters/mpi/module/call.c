#include "adapters/mpi/module/call.h"

#include "adapters/cleanup.h"
#include "adapters/mpi/module/callers.h"
#include "adapters/mpi/module/requests.h"
#include "timing/sites.h"

#define ADDRESSES (UINT64_C(1) << CALLEE_SHIFT)

THREAD_LOCAL enum place place;
_Atomic bool records_messages, threads_share_mpi;
pthread_mutex_t tables_mutex = PTHREAD_MUTEX_INITIALIZER;

HOT void finish(struct call *call)
{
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
    if (RARELY(call->polls))
        tare_poll_end(call->region, call->end);
    else
        inline_end(call->region, call->end);
    place_return(&call->outer);
    *call->errno_address = call->saved_errno;
}

static void finish_on_jump(void *call)
{
    finish(call);
}

static struct site name_caller(uint64_t key, const void *callee)
{
    const struct callee *known = callee;

    return (struct site){tare_code_name(known->name, KIND_MPI, site_address(key) % ADDRESSES),
                         known->region};
}

/* Through a pointer, one place may call several functions. */
static tare_region_t find_caller(const struct call *call, const struct target *target,
                                 const struct callee *callee, uintptr_t address)
{
    struct site site = site_at_home(site_key(SITE_MPI, address));

    if (!site.note) {
        address = caller_in_program(call, target, callee, address);
        site = site_find(site_key(SITE_MPI, address), name_caller, callee);
    }
    if (site.note != callee->region)
        site = site_find(site_key(SITE_MPI, address + callee->region % 1024 * ADDRESSES),
                         name_caller, callee);
    return site.note == callee->region && site.region < REGION_REFUSED ? site.region : 0;
}

static __attribute__((noinline)) void begin_generally(struct call *call,
                                                      const struct target *target,
                                                      struct callee *callee, uintptr_t address)
{
    const struct thread *thread = tare_this_thread->started ? tare_this_thread : tare_thread_self();

    if (!call->region)
        callee->region = call->region = tare_region_of_kind(callee->name, KIND_MPI);
    tare_region_t caller =
        thread && thread->writes_events ? find_caller(call, target, callee, address) : 0;
    /* Other ranks wait from the call's begin, so no stall may lie between that and the library. */
    if (thread && thread->writes_events && !call->polls &&
        !stream_has_room(&thread->recording.stream))
        tare_prepare(call->region);
    call->begin = inline_now();
    if (call->polls)
        return tare_poll_begin(call->region, caller, call->begin);
    if (caller && inline_begin_as(KIND_MPI, call->region, caller, call->begin))
        return;
    tare_begin_at(call->region, call->begin);
    if (caller && inline_is_innermost(call->region))
        tare_emit(KIND_MPI, 0, TRACE_CALLER, 0, &caller, sizeof caller);
}

void call_enter(struct call *call, const struct target *target, const void *caller,
                struct callee *callee)
{
    static THREAD_LOCAL int *errno_address; /* libc's function costs more */
    uintptr_t address = (uintptr_t)caller - 1;
    enum place outer = call->outer = place_enter(target);

    if (RARELY(!errno_address))
        errno_address = &errno;
    call->errno_address = errno_address;
    call->saved_errno = *errno_address;
    call->end = call->timed = call->count = 0;
    call->recorded = records_messages;
    call->some_pending = call->left = false;
    call->status = NULL;
    call->held = NULL;
    call->polls = callee->polls;
    call->region = callee->region;
    /* Only the outermost, since calls of user-level threads need not end in order. */
    if (!RARELY(outer != IN_PROGRAM))
        _pthread_cleanup_push(&call->on_jump, finish_on_jump, call);

    struct site site = site_at_home(site_key(SITE_MPI, address));
    if (RARELY(
            site.note != call->region || !site.note || call->polls ||
            tare_this_thread->probe_mode != PROBE_EVENTS ||
            !inline_begin_as(KIND_MPI, call->region, site.region, call->begin = clock_counter())))
        begin_generally(call, target, callee, address);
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
    timed_end(ADAPTER_MPI, call->timed);
}
