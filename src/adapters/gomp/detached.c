#include "adapters/gomp/detached.h"

#include <pthread.h>

#include "adapters/gomp/call.h"
#include "base/map.h"

enum {
    ID_BITS = 45
};

/* Event -> its task's region and id, or 0 if the event has come first. */
static struct tare_map halfway;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The second of the two ends the span. A `now` of 0 is read after the other has come. */
static void note_half(uintptr_t event, uint64_t task, uint64_t now)
{
    pthread_mutex_lock(&mutex);
    uint64_t *first = tare_map_find(&halfway, event, 0);
    bool is_second = first && !*first != !task;
    if (is_second) {
        task |= *first;
        tare_map_remove(&halfway, event, 0);
    } else if ((first = tare_map_add(&halfway, event, 0))) {
        *first = task;
    }
    pthread_mutex_unlock(&mutex);
    if (is_second)
        record_task(TRACE_SPAN_END, task >> ID_BITS, task & ((UINT64_C(1) << ID_BITS) - 1),
                    now ? now : tare_now());
}

void detached_body_ended(uintptr_t event, tare_region_t region, uint64_t id, uint64_t now)
{
    note_half(event, (uint64_t)region << ID_BITS | id, now);
}

/* Before the runtime's call, after which another task may have the same event. */
#define DEFINE_FULFILL(name)                                                                       \
    ENTRY(void, name, "OMP_5.0.1", word event)                                                     \
    {                                                                                              \
        struct runtime *runtime = call_at(NO_CONSTRUCT, CALLER).runtime;                           \
        if (runtime->is_libgomp)                                                                   \
            note_half(event, 0, 0);                                                                \
        REAL(runtime, name)(event);                                                                \
    }
DEFINE_FULFILL(omp_fulfill_event)
DEFINE_FULFILL(omp_fulfill_event_)
