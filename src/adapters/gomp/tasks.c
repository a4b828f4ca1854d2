/* Explicit tasks. The runtime is given our function, and data that starts with a header of ours. */
#include <alloca.h>
#include <sys/param.h>

#include "adapters/gomp/call.h"
#include "adapters/gomp/detached.h"

/* libgomp's flags of a task. */
enum {
    HAS_DEPENDENCES = 1 << 3,
    HAS_NO_GROUP = 1 << 11,
    HAS_REDUCTION = 1 << 12,
    IS_DETACHED = 1 << 13
};

struct header {
    /* libgomp writes a detached task's event, or the bounds of a taskloop's part, at the start of
     * the data. It reads a taskloop's reductions from the word after them. */
    word written[2], reductions;

    void (*body)(void *data);
    uint64_t id; /* 0 for a part of a taskloop */
    tare_region_t region;
    uint32_t offset; /* of the task's own data */
    uint8_t written_count;
    bool is_detached;
};

/* For a task that has a function to copy its data. */
struct source {
    struct header header;
    void (*copy)(void *to, void *from);
    void *data;
};

struct task {
    void (*body)(void *data);
    void *data;
    void (*copy)(void *to, void *from);
    long size, alignment;
};

/* libgomp may run a task inside the call that makes it, as it does when its queue is full. The call
 * then waits for the task's dependences and its event, but that shows only when a task starts. */
struct possible_wait {
    uintptr_t place;
    uint64_t since;
    tare_region_t region; /* 0 until it has begun */
};

static THREAD_LOCAL struct possible_wait *possible_wait;

static __attribute__((noinline)) void begin_wait(void)
{
    struct possible_wait *wait = possible_wait;

    possible_wait = NULL;
    if ((wait->region = call_at(TASKWAIT, wait->place).region))
        tare_begin_at(wait->region, known_late(wait->since));
}

static void run_task(void *block)
{
    if (RARELY(possible_wait))
        begin_wait();

    uint64_t timed = timed_begin(ADAPTER_GOMP);
    const struct header *header = block;
    word *data = (word *)((char *)block + header->offset);
    tare_region_t region = header->region, execute = companions[region].body;
    uint64_t id = header->id ? header->id : tare_span_id(), now = tare_now();
    uintptr_t outer_body = member.body;

    for (int i = 0; i < header->written_count; i++)
        data[i] = header->written[i];
    member.body = (uintptr_t)header->body;
    tare_begin_at(execute, now);
    record_task(TRACE_SPAN_BEGIN, region, id, now);
    timed_end(ADAPTER_GOMP, timed);

    header->body(data);

    timed = timed_begin(ADAPTER_GOMP);
    now = tare_now();
    if (header->is_detached)
        detached_body_ended(header->written[0], region, id, now);
    else
        record_task(TRACE_SPAN_END, region, id, now);
    tare_end_at(execute, now);
    member.body = outer_body;
    timed_end(ADAPTER_GOMP, timed);
}

static void copy_task(void *block, void *argument)
{
    const struct source *source = argument;

    if (source->header.is_detached && source->data)
        *(word *)source->data = source->header.written[0];
    *(struct header *)block = source->header;
    source->copy((char *)block + source->header.offset, source->data);
}

/* The stack that `wrap` needs. GCC gives a task a copy function unless its data is a few scalars.
 */
HOT size_t room_for(struct task task)
{
    return task.copy ? sizeof(struct source)
                     : sizeof(struct header) + 2 * task.alignment + task.size;
}

/* It adds no copy function, since libgomp treats a task that has one differently. */
HOT struct task wrap(struct task task, struct header header, void *room)
{
    long alignment = MAX(task.alignment, (long)_Alignof(struct header));

    header.body = task.body;
    header.offset = (sizeof header + alignment - 1) & -alignment;
    if (task.copy) {
        *(struct source *)room = (struct source){header, task.copy, task.data};
    } else {
        room = (void *)(((uintptr_t)room + alignment - 1) & -alignment);
        *(struct header *)room = header;
        if (task.size)
            memcpy((char *)room + header.offset, task.data, task.size);
    }
    return (struct task){run_task, room, task.copy ? copy_task : NULL, header.offset + task.size,
                         alignment};
}

#define TASK_PARAMETERS                                                                            \
    void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment
#define TASK_ARGUMENTS(task) (task).body, (task).data, (task).copy, (task).size, (task).alignment

typedef void task_entry(TASK_PARAMETERS, bool may_be_deferred, unsigned flags, word dependences,
                        word priority, word event);

static __attribute__((noinline)) void trace_task(struct call call, struct task task,
                                                 bool may_be_deferred, unsigned flags,
                                                 word dependences, word priority, word event)
{
    uint64_t timed = timed_begin(ADAPTER_GOMP);
    bool is_detached = flags & IS_DETACHED;
    struct header header = {.id = tare_span_id(),
                            .region = call.region,
                            .written_count = is_detached && task.data,
                            .is_detached = is_detached};
    struct possible_wait wait = {.place = (uintptr_t)task.body};

    task = wrap(task, header, alloca(room_for(task)));
    record_creation(header.id);
    if (flags & (HAS_DEPENDENCES | IS_DETACHED)) {
        wait.since = tare_now();
        possible_wait = &wait;
    }
    timed_end(ADAPTER_GOMP, timed);
    ((task_entry *)runtime_entry(call.runtime, ENTRY_GOMP_task))(
        TASK_ARGUMENTS(task), may_be_deferred, flags, dependences, priority, event);
    possible_wait = NULL;
    if (wait.region)
        tare_end(wait.region);
}

ENTRY(void, GOMP_task, "GOMP_2.0", TASK_PARAMETERS, bool may_be_deferred, unsigned flags,
      word dependences, word priority, word event)
{
    struct call call = call_with_body(TASK, (uintptr_t)body, CALLER);

    if (call.region)
        return trace_task(call, (struct task){body, data, copy, size, alignment}, may_be_deferred,
                          flags, dependences, priority, event);
    REAL(call.runtime, GOMP_task)
    (body, data, copy, size, alignment, may_be_deferred, flags, dependences, priority, event);
}

struct loop {
    word flags, task_count, priority, start, end, step;
};

typedef void taskloop_entry(TASK_PARAMETERS, word flags, word task_count, word priority, word start,
                            word end, word step);

/* libgomp makes the parts and waits for them in one call, so all of that counts as the wait. */
static __attribute__((noinline)) void trace_taskloop(taskloop_entry *real, tare_region_t region,
                                                     struct task task, struct loop loop)
{
    uintptr_t place = (uintptr_t)task.body;
    struct header header = {.region = call_at(TASK, place).region, .written_count = 2};
    tare_region_t wait = loop.flags & HAS_NO_GROUP ? 0 : call_at(TASKGROUP, place).region;

    if (loop.flags & HAS_REDUCTION)
        header.reductions = ((const word *)task.data)[2];
    if (header.region)
        task = wrap(task, header, alloca(room_for(task)));
    tare_begin(region);
    if (wait)
        tare_begin(wait);
    real(TASK_ARGUMENTS(task), loop.flags, loop.task_count, loop.priority, loop.start, loop.end,
         loop.step);
    if (wait)
        tare_end(wait);
    tare_end(region);
}

#define DEFINE_TASKLOOP(name)                                                                      \
    ENTRY(void, name, "GOMP_4.5", TASK_PARAMETERS, word flags, word task_count, word priority,     \
          word start, word end, word step)                                                         \
    {                                                                                              \
        struct call call = call_with_body(TASKLOOP, (uintptr_t)body, CALLER);                      \
        if (call.region)                                                                           \
            return trace_taskloop(REAL(call.runtime, name), call.region,                           \
                                  (struct task){body, data, copy, size, alignment},                \
                                  (struct loop){flags, task_count, priority, start, end, step});   \
        REAL(call.runtime, name)                                                                   \
        (body, data, copy, size, alignment, flags, task_count, priority, start, end, step);        \
    }
DEFINE_TASKLOOP(GOMP_taskloop)
DEFINE_TASKLOOP(GOMP_taskloop_ull)
