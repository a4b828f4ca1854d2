/* The callbacks that Kokkos looks up in a tool. Kernels, fences, copies and pushed regions become
 * regions, sections become spans, and events become marks. */
#include <stdatomic.h>
#include <string.h>

#include "adapters/kokkos/labels.h"
#include "base/log.h"
#include "format/format.h"

enum {
    DEPTH_MAX = 1024,
    BACK_END_SHIFT = 24, /* a device's id has its back end from this bit on */
};

/* The back ends that run on the host, as Kokkos numbers them. */
enum {
    SERIAL = 0,
    OPENMP = 1,
    THREADS = 6
};

/* The high half of each id that we give a kernel, whose low half is its region. An end may get
 * another's id, since the program may have replaced the callback for a begin, and not that for its
 * end. */
#define OUR_ID (UINT64_C(0x74617265) << 32)

struct memory_space {
    char name[64];
};

struct tool_settings {
    bool requires_global_fencing;
};

/* For the ends that do not say what they end. */
struct region_stack {
    size_t depth;
    tare_region_t regions[DEPTH_MAX];
};

/* Two stacks, so that a copy which throws an exception does not take the next pop. They are too
 * large for the space that THREAD_LOCAL has in a library that is loaded late. */
static _Thread_local struct region_stack pushed, copies;

void kokkosp_request_tool_settings(uint32_t count, struct tool_settings *settings)
{
    (void)count;
    settings->requires_global_fencing = false;
}

/* Returns the id for its end. */
static uint64_t begin(tare_region_t region)
{
    if (!region)
        return 0;
    tare_begin(region);
    return OUR_ID | region;
}

static void end(uint64_t id)
{
    if (id >> 32 == OUR_ID >> 32)
        tare_end((uint32_t)id);
}

static bool is_asynchronous(uint32_t device)
{
    uint32_t back_end = device >> BACK_END_SHIFT;

    return back_end != SERIAL && back_end != OPENMP && back_end != THREADS;
}

static void begin_kernel(const char *label, uint32_t device, uint64_t *id)
{
    *id = begin(region_of_kernel(label, is_asynchronous(device)));
}

static bool is_label_of_kokkos(const char *label)
{
    return strncmp(label, "Kokkos::", strlen("Kokkos::")) == 0 ||
           strncmp(label, "HostSpace", strlen("HostSpace")) == 0;
}

/* Kokkos has many fences of its own, which on the host have nothing to wait for. */
void kokkosp_begin_fence(const char *label, uint32_t device, uint64_t *id)
{
    bool is_idle = !is_asynchronous(device) && is_label_of_kokkos(label);

    *id = is_idle ? 0 : begin(region_of_label(label));
}

#define ALIAS(name, function) __typeof__(function)(name) __attribute__((alias(#function)))

ALIAS(kokkosp_begin_parallel_for, begin_kernel);
ALIAS(kokkosp_begin_parallel_reduce, begin_kernel);
ALIAS(kokkosp_begin_parallel_scan, begin_kernel);
ALIAS(kokkosp_end_parallel_for, end);
ALIAS(kokkosp_end_parallel_reduce, end);
ALIAS(kokkosp_end_parallel_scan, end);
ALIAS(kokkosp_end_fence, end);

static void push(struct region_stack *stack, tare_region_t region)
{
    static atomic_bool has_logged;
    size_t index = stack->depth++;

    if (index < DEPTH_MAX) {
        stack->regions[index] = region;
        begin(region);
    } else if (!atomic_exchange(&has_logged, true)) {
        tare_log("regions of Kokkos that lie more than %d deep are not measured", DEPTH_MAX);
    }
}

static void pop(struct region_stack *stack)
{
    if (!stack->depth)
        return;
    size_t index = --stack->depth;
    if (index < DEPTH_MAX && stack->regions[index])
        tare_end(stack->regions[index]);
}

void kokkosp_push_profile_region(const char *label)
{
    push(&pushed, region_of_label(label));
}

void kokkosp_pop_profile_region(void)
{
    pop(&pushed);
}

/* A view over the program's own memory has no label. */
void kokkosp_begin_deep_copy(struct memory_space to_space, const char *to, const void *to_address,
                             struct memory_space from_space, const char *from,
                             const void *from_address, uint64_t bytes)
{
    (void)to_address;
    (void)from_address;
    (void)bytes;
    to_space.name[sizeof to_space.name - 1] = '\0';
    from_space.name[sizeof from_space.name - 1] = '\0';
    push(&copies, region_of_copy(*to ? to : to_space.name, *from ? from : from_space.name));
}

void kokkosp_end_deep_copy(void)
{
    pop(&copies);
}

/* A section's id has its region in the low bits, and above them a number that tells it from other
 * sections of that name. */
void kokkosp_create_profile_section(const char *label, uint32_t *id)
{
    static _Atomic uint32_t count;

    *id = count++ * TRACE_NAMES_MAX + region_of_label(label) % TRACE_NAMES_MAX;
}

void kokkosp_start_profile_section(uint32_t id)
{
    if (id % TRACE_NAMES_MAX)
        tare_span_begin(id % TRACE_NAMES_MAX, id);
}

void kokkosp_stop_profile_section(uint32_t id)
{
    if (id % TRACE_NAMES_MAX)
        tare_span_end(id % TRACE_NAMES_MAX, id);
}

void kokkosp_profile_event(const char *label)
{
    tare_region_t name = region_of_label(label);

    if (name)
        tare_mark(name);
}
