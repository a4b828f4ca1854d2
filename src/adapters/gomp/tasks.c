/* The wrappers for explicit tasks. The runtime is given run_task in place of a task's body, and
 * data that starts with a header of ours. */
#include <alloca.h>
#include <string.h>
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

enum {
    LOOP_BOUNDS = 2 /* the start and the end */
};

struct task_header {
    /* libgomp writes a detached task's event, or the bounds of a taskloop's part, at the start of
     * the data. It reads a taskloop's reductions from the word after them. */
    machine_word written[LOOP_BOUNDS], reductions;

    void (*body)(void *data);
    uint64_t id; /* 0 for a part of a taskloop */
    tare_region_t region;
    uint32_t offset;       /* of the task's own data */
    uint8_t written_count; /* so many of `written` belong in the task's own data */
    bool is_detached;
};

/* For a task that has a function to copy its data. */
struct task_copy_source {
    struct task_header header;
    void (*copy)(void *to, void *from);
    void *data;
};

/* The first arguments of GOMP_task and of GOMP_taskloop. */
struct task_arguments {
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
    wait->region = call_at(TASKWAIT, wait->place).region;
    if (wait->region)
        tare_begin_at(wait->region, known_late(wait->since));
}

static void run_task(void *block)
{
    if (RARELY(possible_wait))
        begin_wait();

    uint64_t timed = timed_begin(ADAPTER_GOMP);
    const struct task_header *header = block;
    machine_word *data = (machine_word *)((char *)block + header->offset);
    tare_region_t region = header->region;
    tare_region_t execute = construct_infos[region].body;
    uint64_t id = header->id ? header->id : tare_span_id();
    uint64_t now = tare_now();
    uintptr_t outer_body = membership.body;

    for (int i = 0; i < header->written_count; i++)
        data[i] = header->written[i];
    membership.body = (uintptr_t)header->body;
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
    membership.body = outer_body;
    timed_end(ADAPTER_GOMP, timed);
}

static void copy_task(void *block, void *argument)
{
    const struct task_copy_source *source = argument;

    if (source->header.is_detached && source->data)
        *(machine_word *)source->data = source->header.written[0];
    *(struct task_header *)block = source->header;
    source->copy((char *)block + source->header.offset, source->data);
}

/* The stack that wrap_task needs. It is little, since GCC gives a task a copy function unless its
 * data is a few scalars. */
HOT size_t room_for(struct task_arguments task)
{
    if (task.copy)
        return sizeof(struct task_copy_source);
    return sizeof(struct task_header) + 2 * task.alignment + task.size;
}

/* Returns the arguments for the runtime, whose data is in `room`. It adds no copy function, since
 * libgomp treats a task that has one differently. */
HOT struct task_arguments wrap_task(struct task_arguments task, struct task_header header,
                                    void *room)
{
    long alignment = MAX(task.alignment, (long)_Alignof(struct task_header));

    header.body = task.body;
    header.offset = (sizeof header + alignment - 1) & -alignment;
    if (task.copy) {
        *(struct task_copy_source *)room =
            (struct task_copy_source){.header = header, .copy = task.copy, .data = task.data};
    } else {
        room = (void *)(((uintptr_t)room + alignment - 1) & -alignment);
        *(struct task_header *)room = header;
        if (task.size)
            memcpy((char *)room + header.offset, task.data, task.size);
    }
    return (struct task_arguments){.body = run_task,
                                   .data = room,
                                   .copy = task.copy ? copy_task : NULL,
                                   .size = header.offset + task.size,
                                   .alignment = alignment};
}

#define TASK_PARAMETERS                                                                            \
    void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long alignment
#define GIVEN_TASK                                                                                 \
    ((struct task_arguments){                                                                      \
        .body = body, .data = data, .copy = copy, .size = size, .alignment = alignment})
#define TASK_ARGUMENTS(task) (task).body, (task).data, (task).copy, (task).size, (task).alignment

typedef void task_entry(TASK_PARAMETERS, bool may_be_deferred, unsigned flags,
                        machine_word dependences, machine_word priority, machine_word event);

static __attribute__((noinline)) void trace_task(struct gomp_call call, struct task_arguments task,
                                                 bool may_be_deferred, unsigned flags,
                                                 machine_word dependences, machine_word priority,
                                                 machine_word event)
{
    uint64_t timed = timed_begin(ADAPTER_GOMP);
    bool is_detached = flags & IS_DETACHED;
    bool has_event_in_data = is_detached && task.data;
    struct task_header header = {.id = tare_span_id(),
                                 .region = call.region,
                                 .written_count = has_event_in_data,
                                 .is_detached = is_detached};
    struct possible_wait wait = {.place = (uintptr_t)task.body};

    task = wrap_task(task, header, alloca(room_for(task)));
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
      machine_word dependences, machine_word priority, machine_word event)
{
    struct gomp_call call = call_with_body(TASK, (uintptr_t)body, CALLER);

    if (call.region) {
        trace_task(call, GIVEN_TASK, may_be_deferred, flags, dependences, priority, event);
    } else {
        task_entry *real = REAL(call.runtime, GOMP_task);
        real(body, data, copy, size, alignment, may_be_deferred, flags, dependences, priority,
             event);
    }
}

struct taskloop_arguments {
    machine_word flags, task_count, priority, start, end, step;
};

typedef void taskloop_entry(TASK_PARAMETERS, machine_word flags, machine_word task_count,
                            machine_word priority, machine_word start, machine_word end,
                            machine_word step);

/* libgomp makes the parts and waits for them in one call, so all of that counts as the wait. */
static __attribute__((noinline)) void trace_taskloop(taskloop_entry *real, tare_region_t region,
                                                     struct task_arguments task,
                                                     struct taskloop_arguments loop)
{
    uintptr_t place = (uintptr_t)task.body;
    struct task_header header = {.region = call_at(TASK, place).region,
                                 .written_count = LOOP_BOUNDS};
    tare_region_t wait = loop.flags & HAS_NO_GROUP ? 0 : call_at(TASKGROUP, place).region;

    if (loop.flags & HAS_REDUCTION)
        header.reductions = ((const machine_word *)task.data)[LOOP_BOUNDS];
    if (header.region)
        task = wrap_task(task, header, alloca(room_for(task)));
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
    ENTRY(void, name, "GOMP_4.5", TASK_PARAMETERS, machine_word flags, machine_word task_count,    \
          machine_word priority, machine_word start, machine_word end, machine_word step)          \
    {                                                                                              \
        struct gomp_call call = call_with_body(TASKLOOP, (uintptr_t)body, CALLER);                 \
        if (call.region) {                                                                         \
            struct taskloop_arguments loop = {.flags = flags,                                      \
                                              .task_count = task_count,                            \
                                              .priority = priority,                                \
                                              .start = start,                                      \
                                              .end = end,                                          \
                                              .step = step};                                       \
            trace_taskloop(REAL(call.runtime, name), call.region, GIVEN_TASK, loop);               \
        } else {                                                                                   \
            taskloop_entry *real = REAL(call.runtime, name);                                       \
            real(body, data, copy, size, alignment, flags, task_count, priority, start, end,       \
                 step);                                                                            \
        }                                                                                          \
    }
DEFINE_TASKLOOP(GOMP_taskloop)
DEFINE_TASKLOOP(GOMP_taskloop_ull)
