#include "timing/thread.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "format/stream.h"
#include "record/control.h"
#include "record/settings.h"
#include "timing/counting.h"
#include "timing/coverage.h"
#include "timing/frames.h"
#include "timing/process.h"
#include "timing/tracing.h"

/* Other threads read what the owner writes with plain stores, which keep its probes short. Each
 * word is aligned and so read whole, and no memory is released while it can be reached. */
#define READS_OTHER_THREADS __attribute__((no_sanitize("thread")))

enum {
    FIRST_FRAMES = 32,
    FIRST_USAGES = 64,
};

static struct frame no_frame = {.key = FRAME_SENTINEL};
static struct thread unstarted_thread = {
    .probe_mode = PROBE_GENERAL, .top = &no_frame, .usual_mode = PROBE_GENERAL};
struct thread disabled_thread = {
    .probe_mode = PROBE_OFF, .top = &no_frame, .usual_mode = PROBE_OFF};
THREAD_LOCAL struct thread *tare_this_thread = &unstarted_thread;
static struct thread *threads;

struct thread *threads_first(void)
{
    return threads;
}

static void add_to_list(struct thread *thread)
{
    thread->next = threads;
    thread->link = &threads;
    if (threads)
        threads->link = &thread->next;
    threads = thread;
}

static struct thread *create(void)
{
    struct arena memory = {0};
    struct thread *thread = arena_take(&memory, sizeof *thread);
    struct frame *stack = thread ? arena_take(&memory, FIRST_FRAMES * sizeof *stack) : NULL;

    if (!stack || !process_watch_thread(thread)) {
        arena_release(memory);
        return NULL;
    }
    *stack = (struct frame){.key = FRAME_SENTINEL, .tally = &thread->outside, .weight = 1};
    thread->top = thread->bottom = stack;
    thread->limit = stack + FIRST_FRAMES - 2; /* the last is for FRAME_SENTINEL */
    thread->memory = memory;
    thread->references = 1;
    thread->probe_mode = PROBE_GENERAL;
    add_to_list(thread);
    return thread;
}

static enum probe_mode usual_mode(const struct thread *thread)
{
    bool keeps_totals = totals_are_wanted() || thread->references > 1;

    if (!tare_clock_is_counter())
        return PROBE_GENERAL;
    if (!thread->traced)
        return PROBE_TOTALS;
    if (thread->keeps_tallies)
        return keeps_totals ? PROBE_GENERAL : PROBE_TALLIES;
    return keeps_totals ? PROBE_TOTALS_AND_EVENTS : PROBE_EVENTS;
}

static void start(struct thread *thread, uint64_t since)
{
    thread->traced = recorder_start();
    thread->writes_events = thread->traced && !settings.summary;
    thread->keeps_tallies = thread->traced && (settings.summary || thinning_is_on());
    thread->control = recorder_control;
    thread->usual_mode = usual_mode(thread);
    thread->started = true;
    if (thread->traced) {
        tracing_start(thread, since);
        budget_start(thread, since);
    }
}

static void attach(void *unused)
{
    struct thread *thread = tare_this_thread;

    (void)unused;
    if (thread->started)
        return;                          /* a signal handler came first */
    tare_this_thread = &disabled_thread; /* in case the program instruments what we call */
    process_start();
    uint64_t since = tare_clock_ticks();
    if (thread == &unstarted_thread) /* else this is the child of a fork */
        thread = create();
    if (thread)
        start(thread, since);
    tare_this_thread = thread ? thread : &unstarted_thread;
}

struct thread *thread_attach(void)
{
    if (!tare_this_thread->started && tare_this_thread != &disabled_thread)
        process_run_locked(attach, NULL);
    return tare_this_thread->started ? tare_this_thread : NULL;
}

/* For a thread that has kept no totals so far, as when PAPI has been loaded late. */
static void start_totals(struct thread *thread)
{
    for (struct frame *frame = thread->top; frame > thread->bottom; frame--)
        if (!(frame->key & (FRAME_SILENT | FRAME_SENTINEL | FRAME_NO_TOTALS)))
            frame_keep_totals(thread, frame);
    thread->usual_mode = usual_mode(thread);
    thread->overlap.fenced = 0;
    if (thread->probe_mode < PROBE_OFF)
        thread->probe_mode = PROBE_GENERAL;
}

struct thread *thread_retain(void)
{
    process_lock();
    struct thread *thread = thread_attach();
    if (thread)
        thread->references++;
    if (thread && thread->usual_mode != usual_mode(thread))
        start_totals(thread);
    process_unlock();
    return thread;
}

void thread_release(struct thread *thread)
{
    process_lock();
    if (thread && --thread->references == 0)
        arena_release(thread->memory);
    process_unlock();
}

static bool grow_usages(struct thread *thread, tare_region_t region)
{
    uint32_t count = FIRST_USAGES;

    while (count <= region)
        count *= 2;
    /* Where no region reads counters, one table is both `usages` and `quick_usages`. */
    size_t tables = coverage_is_on() ? 2 : 1;
    struct usage **usages = arena_take(&thread->memory, tables * count * sizeof(struct usage *));
    if (!usages)
        return false;
    thread->quick_usages = usages + (tables - 1) * count;
    for (struct usage *usage = thread->first_usage; usage; usage = usage->next) {
        usages[usage->region] = usage;
        thread->quick_usages[usage->region] = usage->reads ? NULL : usage;
    }
    /* Release: a reader that sees the count sees a table that is as large. */
    __atomic_store_n(&thread->usages, usages, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->usage_count, count, __ATOMIC_RELEASE);
    return true;
}

static void add_usage(void *argument)
{
    const struct region *region = argument;
    struct thread *thread = tare_this_thread;
    tare_region_t handle = region->handle;
    struct usage *usage = NULL;

    if (handle < thread->usage_count || grow_usages(thread, handle))
        usage = arena_take(&thread->memory, sizeof *usage);
    if (!usage)
        return;
    *usage = (struct usage){
        .control_mask = control_mask(region->kind),
        .reads = coverage_includes(region),
        .begin_word = handle > STREAM_WORD_NAMES ? 0 : stream_begin_word(handle),
        .totals = NO_TOTALS,
        .next = thread->first_usage,
        .region = handle,
        .is_detail = openmp_is_detail(region->kind, region->name),
        .needs_omission = openmp_needs_omission(region->kind, region->name),
    };
    usage->counts_in_budget = usage->is_detail || region->kind == KIND_FUNCTION;
    if (thread->traced)
        tracing_prepare(thread, usage);
    thread->first_usage = usage;
    __atomic_store_n(&thread->usages[handle], usage, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->quick_usages[handle], usage->reads ? NULL : usage, __ATOMIC_RELEASE);
}

struct usage *thread_add_usage(struct thread *thread, struct region *region)
{
    process_run_locked(add_usage, region);
    return region->handle < thread->usage_count ? thread->usages[region->handle] : NULL;
}

void thread_touch_stack(struct thread *thread)
{
    if (thread->top < thread->limit)
        memset(thread->top + 1, 0, (thread->limit - thread->top) * sizeof *thread->top);
}

static void grow_stack(void *argument)
{
    struct thread *thread = argument;
    size_t depth = thread->top - thread->bottom;
    size_t deepest = MIN(2 * depth, TRACE_DEPTH_MAX);
    struct frame *stack = arena_take(&thread->memory, (deepest + 2) * sizeof *stack);

    if (!stack)
        return;
    thread->bottom = memcpy(stack, thread->bottom, (depth + 1) * sizeof *stack);
    thread->top = stack + depth;
    thread->limit = stack + deepest;
    if (thread->readings)
        thread_touch_stack(thread);
}

bool thread_grow_stack(struct thread *thread)
{
    if (thread->top - thread->bottom < TRACE_DEPTH_MAX)
        process_run_locked(grow_stack, thread);
    return thread->top < thread->limit;
}

READS_OTHER_THREADS struct totals thread_totals(const struct thread *thread, tare_region_t region)
{
    if (region >= __atomic_load_n(&thread->usage_count, __ATOMIC_ACQUIRE))
        return NO_TOTALS;
    struct usage **usages = __atomic_load_n(&thread->usages, __ATOMIC_ACQUIRE);
    struct usage *usage = __atomic_load_n(&usages[region], __ATOMIC_ACQUIRE);
    if (!usage)
        return NO_TOTALS;
    const volatile struct totals *live = &usage->totals;
    return (struct totals){.calls = live->calls,
                           .total = live->total,
                           .self = live->self,
                           .min = live->min,
                           .max = live->max,
                           .probes = live->probes,
                           .cut_short = live->cut_short};
}

READS_OTHER_THREADS void thread_add_totals(const struct thread *thread, struct totals *sums)
{
    const volatile struct frame *top = *(struct frame *const volatile *)&thread->top;

    for (const struct usage *usage = thread->first_usage; usage; usage = usage->next) {
        struct totals totals = thread_totals(thread, usage->region);
        totals_add(&sums[usage->region], &totals);
    }
    for (; top > thread->bottom; top--) {
        uint64_t key = top->key & ~(FRAME_UNTRACED | FRAME_READS);
        if (key && key <= registry_count())
            sums[key].cut_short++;
    }
}

void thread_detach(struct thread *thread)
{
    for (const struct usage *usage = thread->first_usage; usage; usage = usage->next)
        totals_add(&registry_get(usage->region)->finished, &usage->totals);
    counting_add_to_regions(thread);
    if (thread->traced)
        recording_close(&thread->recording, tare_clock_ticks());
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    tare_this_thread = &unstarted_thread;
    thread_release(thread);
}

void threads_restart(void)
{
    struct thread *thread = tare_this_thread;

    for (tare_region_t handle = 1; handle <= registry_count(); handle++) {
        registry_get(handle)->finished = NO_TOTALS;
        registry_get(handle)->counts = NULL;
    }
    for (struct thread *other = threads; other; other = other->next)
        counting_forget(other);
    counting_restart();
    threads = NULL;
    slices_forget();
    if (!thread->bottom)
        return;
    add_to_list(thread);
    for (struct usage *usage = thread->first_usage; usage; usage = usage->next)
        thread->usages[usage->region] = thread->quick_usages[usage->region] = NULL;
    for (struct frame *frame = thread->top; frame > thread->bottom; frame--)
        frame->key |= FRAME_SILENT;
    thread->first_usage = NULL;
    thread->inline_names = thread->defined_names = 0;
    thread->started = thread->traced = thread->writes_events = thread->keeps_tallies = false;
    thread->has_no_team_log = thread->has_no_room_for_tallies = false;
    thread->running = thread->peer_count = 0;
    thread->budget = (struct budget){0};
    thread->polls = (struct polls){0};
    thread->slices = (struct slices){0};
    thread->stall = 0;
    thread->overlap = (struct overlap){0};
    memset(thread->timed, 0, sizeof thread->timed);
    thread->probe_mode = thread->usual_mode = PROBE_GENERAL;
    thread->forks++;
}
