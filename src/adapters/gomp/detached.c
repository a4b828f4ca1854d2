#include "adapters/gomp/detached.h"

#include <pthread.h>

#include "adapters/gomp/call.h"
#include "base/map.h"

enum {
    ID_BITS = 45 /* a task is one word, with its region above its id */
};

/* Event -> its task's region and id, or 0 if the event has come first. */
static struct tare_map first_of_two;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* `task` is 0 for the event's fulfilment. The second of the two ends the span. A `now` of 0 is read
 * after the other has come. */
static void note_one_of_two(uintptr_t event, uint64_t task, uint64_t now)
{
    pthread_mutex_lock(&mutex);
    const uint64_t *first = tare_map_find(&first_of_two, event, 0);
    bool is_second = first && (*first == 0) != (task == 0);
    if (is_second) {
        if (!task)
            task = *first;
        tare_map_remove(&first_of_two, event, 0);
    } else {
        uint64_t *added = tare_map_add(&first_of_two, event, 0);
        if (added)
            *added = task;
    }
    pthread_mutex_unlock(&mutex);
    if (is_second)
        record_task(TRACE_SPAN_END, task >> ID_BITS, task & ((UINT64_C(1) << ID_BITS) - 1),
                    now ? now : tare_now());
}

void detached_body_ended(uintptr_t event, tare_region_t region, uint64_t id, uint64_t now)
{
    note_one_of_two(event, (uint64_t)region << ID_BITS | id, now);
}

/* Before the runtime's call, after which another task may have the same event. */
#define DEFINE_FULFILL(name)                                                                       \
    ENTRY(void, name, "OMP_5.0.1", machine_word event)                                             \
    {                                                                                              \
        struct omp_runtime *runtime = call_at(NO_CONSTRUCT, CALLER).runtime;                       \
        if (runtime->is_libgomp)                                                                   \
            note_one_of_two(event, 0, 0);                                                          \
        REAL(runtime, name)(event);                                                                \
    }
DEFINE_FULFILL(omp_fulfill_event)
DEFINE_FULFILL(omp_fulfill_event_)
