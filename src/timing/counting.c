#include "timing/counting.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/build.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/objects.h"
#include "record/settings.h"
#include "timing/cost.h"
#include "timing/coverage.h"
#include "timing/profile.h"
#include "timing/tracing.h"

#define COUNTERS TARE_LIBDIR "/libtare-counters.so.1"

enum {
    FIRST_FRAMES = 16,
    LONG_GAP_NS = 20000, /* see `long_gap` */
    TRIALS = 5,          /* of measure_costs */
    UNTIMED_BEGINS = 6,  /* between two that are timed; see find_cost */
};

static const struct counter_reader *_Atomic counter_reader;
uint32_t plain_pair_milliticks;
static const struct trace_counter *counters;
static size_t counter_count;
static bool is_in_file;
static struct arena count_memory;

void counting_load(void)
{
    static atomic_bool has_failed;

    if (counter_reader || has_failed || !coverage_is_on())
        return;
    void *library = dlopen(COUNTERS, RTLD_NOW);
    const struct counter_reader *reader = library ? dlsym(library, "tare_counter_reader") : NULL;
    const char *cause = reader ? NULL : dlerror();
    if (reader && strcmp(reader->build, tare_build) == 0) {
        reader->load(settings.region_events, &tare_timing_source);
        counter_reader = reader;
        return;
    }
    if (atomic_exchange(&has_failed, true))
        return;
    if (library)
        tare_log(BUILDS_DIFFER, COUNTERS, object_path(tare_build));
    else
        tare_log("regions read no counters: %s", cause);
}

/* Touches libtare's code and tables, or the first probes to need them would fault inside a
 * region. */
static void touch_pages(struct thread *thread)
{
    extern const volatile char __ehdr_start[] __attribute__((visibility("hidden"))),
        __etext[] __attribute__((visibility("hidden")));

    for (const volatile char *page = __ehdr_start; page < __etext; page += getpagesize())
        (void)*page;
    registry_touch();
    thread_touch_stack(thread);
}

static int64_t median(int64_t *samples)
{
    for (int i = 1; i < TRIALS; i++)
        for (int at = i; at > 0 && samples[at - 1] > samples[at]; at--) {
            int64_t larger = samples[at - 1];
            samples[at - 1] = samples[at];
            samples[at] = larger;
        }
    return MAX(samples[TRIALS / 2], 0);
}

static void read_untimed(struct readings *readings, enum counter_reading reading)
{
    readings->is_flagged |=
        readings->read(readings->open, reading, false, readings->values, readings->statuses);
}

static void set_costs(struct counter_state *counter, double inner, double pair)
{
    double scale = counter->is_of_time && pair > 0 ? 2 * tare_clock_ns_per_tick() / pair : 1;

    counter->inner_cost = MIN(inner, pair) * scale;
    counter->pair_cost = pair * scale;
}

/* Finds how much reading itself adds to each counter, from pairs with nothing in them or between
 * them. */
static void measure_costs(struct readings *readings)
{
    int64_t inner[REGION_COUNTERS_MAX][TRIALS] = {0}, pair[REGION_COUNTERS_MAX][TRIALS] = {0};

    for (int trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < readings->count; i++)
            pair[i][trial] = -readings->values[i];
        read_untimed(readings, READ_AT_BEGIN);
        for (size_t i = 0; i < readings->count; i++)
            inner[i][trial] = -readings->values[i];
        read_untimed(readings, READ_AT_END);
        for (size_t i = 0; i < readings->count; i++) {
            inner[i][trial] += readings->values[i];
            pair[i][trial] += readings->values[i];
        }
    }
    for (size_t i = 0; i < readings->count; i++)
        if (readings->counters[i].is_of_thread)
            set_costs(&readings->counters[i], (double)median(inner[i]), (double)median(pair[i]));
}

static void take_first_values(struct readings *readings)
{
    bool any_of_thread = false;

    for (size_t i = 0; i < readings->count; i++) {
        readings->counters[i] = (struct counter_state){
            .renewal_ticks = (uint64_t)((double)counters[i].renewal_ns / tare_clock_ns_per_tick()),
            .is_of_thread = counters[i].scope == SCOPE_THREAD,
            .is_of_time = strcmp(counters[i].unit, "ns") == 0};
        any_of_thread |= readings->counters[i].is_of_thread;
    }
    read_untimed(readings, READ_AT_END);
    if (any_of_thread)
        measure_costs(readings);
    /* A perf event needs the time, for `may_be_closed`. */
    readings->untimed_max = any_of_thread ? 0 : UNTIMED_BEGINS;
    for (size_t i = 0; i < readings->count; i++)
        readings->counters[i].value = readings->counters[i].previous = readings->values[i];
}

static void describe_in_file(void)
{
    char text[TRACE_TEXT_MAX + 1];

    for (size_t i = 0; !is_in_file && i < counter_count; i++) {
        counter_format(text, &counters[i]);
        tare_file_property(recorder_file(), COUNTER_PROPERTY, text);
    }
    is_in_file = true;
}

static struct readings *create(struct thread *thread, struct thread_counters *open)
{
    bool has_left_out;

    process_lock();
    if (!counter_count)
        counter_count = counter_reader->describe(&counters, &has_left_out);
    if (!plain_pair_milliticks && profile_is_wanted())
        plain_pair_milliticks = 2 * cost_measure(thread, false).region_milliticks;
    if (thread->traced)
        describe_in_file();
    struct readings *readings = arena_take_touched(
        &thread->memory, sizeof *readings + counter_count * sizeof *readings->counters);
    process_unlock();
    if (!readings)
        return NULL;
    readings->open = open;
    readings->read = counter_reader->choose_read(open);
    readings->count = counter_count;
    readings->frame_size =
        sizeof(struct reading_frame) + counter_count * sizeof(struct value_at_begin);
    readings->timed_ticks = UINT64_MAX;
    readings->long_gap = (uint64_t)(LONG_GAP_NS / tare_clock_ns_per_tick());
    touch_pages(thread);
    take_first_values(readings);
    return readings;
}

/* Without the lock, since it calls malloc. */
static void open_counters(struct thread *thread)
{
    thread->has_tried_counters = true;
    counting_load();
    struct thread_counters *open =
        counter_reader ? counter_reader->open(settings.region_events, &tare_timing_source) : NULL;
    if (open) {
        thread->readings = create(thread, open);
        if (!thread->readings)
            counter_reader->close(open);
    }
    spare_stack_watcher = readings_exclude;
}

static void grow_stack(struct thread *thread, struct readings *readings)
{
    size_t used = readings->stack_end - readings->stack;
    size_t size = MAX(2 * used, FIRST_FRAMES * readings->frame_size);
    char *stack = arena_take_touched(&thread->memory, size);

    if (!stack)
        return;
    if (used) {
        memcpy(stack, readings->stack, used);
        readings->top = (void *)(stack + used - readings->frame_size);
    }
    readings->stack = stack;
    readings->stack_end = stack + size;
}

static struct trace_tally *add_tally(struct thread *thread, tare_region_t region, uint32_t counter)
{
    struct recording *recording = &thread->recording;
    struct trace_tally *tally = NULL;

    if (thread->traced && region <= recorder_name_count()) {
        /* TARE_REPORT needs each thread's own sums, so it reuses none of an earlier thread. */
        if (recording->is_shared && !profile_is_wanted())
            tally = tare_tallies_find(&recording->tallies, &recording->stream, TALLY_COUNTER,
                                      region, counter);
        else
            tally = tare_tallies_add(&recording->tallies, &recording->stream, TALLY_COUNTER, region,
                                     counter);
    }
    return tally ? tally : arena_take_touched(&thread->memory, sizeof *tally);
}

static void add_tallies(struct thread *thread, struct usage *usage)
{
    struct trace_tally **counts =
        arena_take_touched(&thread->memory, counter_count * sizeof(struct trace_tally *));

    for (size_t i = 0; counts && i < counter_count; i++) {
        counts[i] = add_tally(thread, usage->region, i);
        if (!counts[i])
            return;
    }
    usage->counts = counts;
}

static void prepare(void *usage)
{
    struct thread *thread = tare_this_thread;

    if (!thread->has_tried_counters)
        open_counters(thread);
    if (!thread->readings)
        return;
    process_lock();
    if (!readings_have_room(thread->readings))
        grow_stack(thread, thread->readings);
    if (!((struct usage *)usage)->counts)
        add_tallies(thread, usage);
    process_unlock();
}

bool counting_prepare_slowly(struct thread *thread, struct usage *usage)
{
    uint64_t since = tare_clock_ticks();

    tare_on_spare_stack(prepare, usage);
    if (thread->traced)
        tracing_stalled(thread, since);
    usage->reads = usage->counts;
    return usage->counts && readings_have_room(thread->readings);
}

static void close_counters(void *open)
{
    counter_reader->close(open);
}

void counting_close(struct thread_counters *open)
{
    if (open)
        tare_on_spare_stack(close_counters, open);
}

size_t counting_describe(const struct trace_counter **described)
{
    *described = counters;
    return counter_count;
}

/* A thread that still runs may be changing its counts. They are read as they are, like its
 * totals. */
__attribute__((no_sanitize("thread"))) void counting_add_to_regions(const struct thread *thread)
{
    for (const struct usage *usage = thread->first_usage; usage; usage = usage->next) {
        struct region *region = registry_get(usage->region);
        if (usage->counts && !region->counts && profile_is_wanted())
            region->counts = arena_take(&count_memory, counter_count * sizeof *region->counts);
        for (size_t i = 0; usage->counts && region->counts && i < counter_count; i++) {
            struct trace_tally tally = *(const volatile struct trace_tally *)usage->counts[i];
            struct trace_count count = count_of_tally(&tally);
            count.ns = (uint64_t)((double)count.ns * tare_clock_ns_per_tick());
            if (usage->is_reading) /* a call is open, and so is not counted */
                count_mark_partial(&count);
            count_add_thread(&region->counts[i], &count, counters[i].scope);
        }
    }
}

void counting_forget(struct thread *thread)
{
    if (thread->readings)
        counter_reader->abandon(thread->readings->open);
    thread->readings = NULL;
    thread->has_tried_counters = false;
}

void counting_restart(void)
{
    is_in_file = false;
}
