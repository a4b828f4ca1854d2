#include "adapters/mpi/module/table.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/hash.h"
#include "base/log.h"
#include "base/map.h"

enum {
    RECENT_BITS = 6
};

/* Handles recur, so their entries stay. */
static struct tare_map requests;

/* The entries of the handles that were looked up last, since the map's hash costs more. */
static struct recent_entry {
    uint64_t handle;
    enum handle_kind kind;
    struct request_entry *request;
} recents[1 << RECENT_BITS];

HOT struct recent_entry *recent_of(uint64_t handle)
{
    return &recents[hash_index(handle, RECENT_BITS)];
}

static __attribute__((noinline)) void look_up(enum handle_kind kind, uint64_t handle)
{
    const uint64_t *slot = tare_map_find(&requests, handle, kind);

    *recent_of(handle) = (struct recent_entry){
        .handle = handle, .kind = kind, .request = slot ? (struct request_entry *)*slot : NULL};
}

HOT struct request_entry *entry_of(enum handle_kind kind, uint64_t handle)
{
    const struct recent_entry *recent = recent_of(handle);

    if (RARELY(recent->handle != handle || recent->kind != kind || !recent->request))
        look_up(kind, handle);
    return recent->request;
}

static void log_shortage(void)
{
    static _Atomic bool logged;

    if (!logged)
        tare_log("out of memory: some MPI messages will lack their ends");
    logged = true;
}

void request_finish(struct request_entry *request, const MPI_Status *status, unsigned flags,
                    uint64_t ticks)
{
    request->active = false;
    if (RARELY(request->has_send))
        record_done(request->send_id, flags, ticks);
    record_completion(&request->operation, request->lacks_status ? NULL : status, flags, ticks);
}

static void abandon(struct request_entry *request, uint64_t ticks)
{
    if (request->active)
        request_finish(request, NULL, request->cancelled ? REQUEST_CANCELLED : REQUEST_ABANDONED,
                       ticks);
    request->persistent = false;
}

/* In place of one that a call has claimed, if there is one. */
static __attribute__((noinline)) struct request_entry *
new_entry(enum handle_kind kind, uint64_t handle, struct request_entry *claimed)
{
    uint64_t *slot = tare_map_add(&requests, handle, kind);

    if (claimed)
        claimed->replaced = true;
    recent_of(handle)->request = NULL;
    struct request_entry *entry = NULL;
    if (slot) {
        entry = calloc(1, sizeof *entry);
        *slot = (uintptr_t)entry;
    }
    if (!entry)
        log_shortage();
    return entry;
}

struct request_entry *request_add(enum handle_kind kind, uint64_t handle, uint64_t ticks)
{
    struct request_entry *request = entry_of(kind, handle);

    if (RARELY(!request || request->claimed)) {
        request = new_entry(kind, handle, request);
        if (!request)
            return NULL;
    }
    /* Operations that were complete at once may all have one handle. */
    if (request->active)
        request_finish(request, NULL,
                       request->operation.type == TRACE_MPI_POST ? REQUEST_ABANDONED : 0, ticks);
    request->handle = handle;
    request->persistent = false;
    request->cancelled = false;
    request->lacks_status = false;
    request->has_send = false;
    request->partitions = 0;
    request->unready = 0;
    return request;
}

HOT struct request_entry *find(enum handle_kind kind, uint64_t handle)
{
    struct request_entry *request = entry_of(kind, handle);

    return request && (request->active || request->persistent) ? request : NULL;
}

struct request_entry *request_find(enum handle_kind kind, uint64_t handle)
{
    return find(kind, handle);
}

uint64_t claimed_handle(const struct wrapped_call *call, int index)
{
    _Static_assert(sizeof(MPI_Message) == sizeof(MPI_Request), "one reads as the other");
    MPI_Request handle;

    memcpy(&handle, (const MPI_Request *)call->handles + index, sizeof handle);
    return (uintptr_t)handle;
}

HOT void claim_all(struct wrapped_call *call, enum handle_kind kind, int count, const void *handles)
{
    call->handles = handles;
    tables_lock();
    for (int i = 0; i < count; i++) {
        struct request_entry *request = find(kind, claimed_handle(call, i));
        call->claimed[i] = request && !request->claimed ? request : NULL;
        if (request)
            request->claimed = true;
    }
    call->count = count;
    tables_unlock();
}

void claim_requests(struct wrapped_call *call, int count, const MPI_Request *handles,
                    MPI_Status **statuses)
{
    bool ignored = statuses && *statuses == MPI_STATUSES_IGNORE;
    MPI_Status *own = call->own_statuses;

    if (!handles || count <= 0)
        return;
    call->claimed = call->own_claimed;
    if (count > FEW_REQUESTS) {
        /* One allocation holds the claims, and then our statuses if they are needed. */
        call->claimed = calloc(count, sizeof *call->claimed + (ignored ? sizeof *own : 0));
        if (!call->claimed) {
            log_shortage();
            return;
        }
        own = (MPI_Status *)(call->claimed + count);
    }
    if (ignored)
        *statuses = own;
    claim_all(call, OF_REQUEST, count, handles);
}

void claim_message(struct wrapped_call *call, const MPI_Message *message)
{
    call->claimed = call->own_claimed;
    if (message)
        claim_all(call, OF_MESSAGE, 1, message);
}

void release_requests(struct wrapped_call *call)
{
    tables_lock();
    for (int i = 0; i < call->count; i++) {
        struct request_entry *request = call->claimed[i];
        if (!request)
            continue;
        if (request->replaced || claimed_handle(call, i) != request->handle)
            abandon(request, call->end);
        request->claimed = false;
        if (RARELY(request->replaced))
            free(request);
    }
    tables_unlock();
    if (RARELY(call->claimed != call->own_claimed))
        free(call->claimed);
}

void abandon_all(uint64_t ticks)
{
    tables_lock();
    for (size_t i = 0; i < requests.capacity; i++) {
        struct request_entry *request = (struct request_entry *)requests.entries[i].value;
        if (requests.entries[i].used && request && !request->claimed)
            abandon(request, ticks);
    }
    tables_unlock();
}
