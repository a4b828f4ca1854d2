#include "adapters/mpi/module/call.h"

#include <errno.h>

#include "adapters/cleanup.h"
#include "adapters/mpi/module/callers.h"
#include "adapters/mpi/module/requests.h"
#include "timing/sites.h"

THREAD_LOCAL enum running_code running;
_Atomic bool records_messages, threads_share_mpi;
pthread_mutex_t tables_mutex = PTHREAD_MUTEX_INITIALIZER;

HOT void finish(struct wrapped_call *call)
{
    if (RARELY(call->left))
        return;
    call->left = true;
    if (RARELY(!call->end))
        call_returned(call);
    if (RARELY(call->status))
        finish_failed_transfer(call);
    if (call->count)
        release_requests(call);
    if (RARELY(call->retained))
        communicator_release(call->retained);
    if (RARELY(call->polls))
        tare_poll_end(call->region, call->end);
    else
        inline_end(call->region, call->end);
    running_restore(&call->outer);
    *call->errno_address = call->saved_errno;
}

static void finish_on_jump(void *call)
{
    finish(call);
}

/* The site of a call has the name of its caller, and as its note the region of its callee. */
static struct site name_caller(uint64_t key, const void *context)
{
    const struct callee *callee = context;
    uintptr_t address = without_callee(site_address(key));

    return (struct site){.region = tare_code_name(callee->name, KIND_MPI, address),
                         .note = callee->region};
}

/* The name of the program's call, or 0. Through a pointer, one place may call several functions,
 * and each but the first then gets a site of its own. */
static tare_region_t find_caller(const struct wrapped_call *call, const struct target *target,
                                 const struct callee *callee, uintptr_t address)
{
    struct site site = site_in_first_slot(site_key(SITE_MPI, address));

    if (!site.note) {
        address = caller_in_program(call, target, callee, address);
        site = site_find(site_key(SITE_MPI, address), name_caller, callee);
    }
    if (site.note != callee->region)
        site = site_find(site_key(SITE_MPI, with_callee(address, callee->region % CALLEE_NUMBERS)),
                         name_caller, callee);
    return site.note == callee->region && site.region < REGION_REFUSED ? site.region : 0;
}

static __attribute__((noinline)) void begin_generally(struct wrapped_call *call,
                                                      const struct target *target,
                                                      struct callee *callee, uintptr_t address)
{
    const struct thread *thread = tare_this_thread->started ? tare_this_thread : tare_thread_self();
    tare_region_t caller = 0;

    if (!call->region) {
        call->region = tare_region_of_kind(callee->name, KIND_MPI);
        callee->region = call->region;
    }
    if (thread && thread->writes_events)
        caller = find_caller(call, target, callee, address);
    /* Other ranks wait from the call's begin, so no stall may lie between that and the library. */
    if (thread && thread->writes_events && !call->polls &&
        !stream_has_room(&thread->recording.stream))
        tare_prepare(call->region);
    call->begin = inline_now();
    if (call->polls) {
        tare_poll_begin(call->region, caller, call->begin);
        return;
    }
    if (caller && inline_begin_as(KIND_MPI, call->region, caller, call->begin))
        return;
    tare_begin_at(call->region, call->begin);
    if (caller && inline_is_innermost(call->region))
        tare_emit(KIND_MPI, 0, TRACE_CALLER, 0, &caller, sizeof caller);
}

/* For a call from a place that is known. Returns false if it has not begun the region. */
HOT bool begin_quickly(struct wrapped_call *call, uintptr_t address)
{
    struct site site = site_in_first_slot(site_key(SITE_MPI, address));

    if (RARELY(site.note != call->region || !site.note || call->polls ||
               tare_this_thread->probe_mode != PROBE_EVENTS))
        return false;
    call->begin = clock_counter();
    return inline_begin_as(KIND_MPI, call->region, site.region, call->begin);
}

void call_enter(struct wrapped_call *call, const struct target *target, const void *caller,
                struct callee *callee)
{
    static THREAD_LOCAL int *errno_address; /* libc's function costs more */
    uintptr_t address = (uintptr_t)caller - 1;
    enum running_code outer = running_enter(target);

    call->outer = outer;
    if (RARELY(!errno_address))
        errno_address = &errno;
    call->errno_address = errno_address;
    call->saved_errno = *errno_address;
    call->end = 0;
    call->timed = 0;
    call->count = 0;
    call->recorded = records_messages;
    call->some_pending = false;
    call->left = false;
    call->status = NULL;
    call->retained = NULL;
    call->polls = callee->polls;
    call->region = callee->region;
    /* Only the outermost, since calls of user-level threads need not end in order. */
    if (!RARELY(outer != IN_PROGRAM))
        _pthread_cleanup_push(&call->on_jump, finish_on_jump, call);

    if (RARELY(!begin_quickly(call, address)))
        begin_generally(call, target, callee, address);
}

bool call_took_effect(struct wrapped_call *call, int error, bool is_blocking_collective)
{
    int class = MPI_ERR_UNKNOWN;

    mpi.Error_class(error, &class);
    call->some_pending = class == MPI_ERR_IN_STATUS;
    /* That is how MPICH tells some members of a collective that the sizes did not agree. */
    return call->some_pending || class == MPI_ERR_TRUNCATE ||
           (is_blocking_collective && class == MPI_ERR_OTHER);
}

void call_leave(struct wrapped_call *call)
{
    if (call->outer == IN_PROGRAM && !call->left)
        _pthread_cleanup_pop(&call->on_jump, false);
    finish(call);
    timed_end(ADAPTER_MPI, call->timed);
}
