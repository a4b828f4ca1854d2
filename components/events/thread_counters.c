#include "timing/thread_counters.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/build.h"
#include "base/clock.h"
#include "base/log.h"
#include "counters/set.h"
#include "counters/slot.h"
#include "events/perf_group.h"
#include "events/region_events.h"

struct file_set {
    const struct tare_source *source;
    struct tare_set *set;
    bool is_inline;
    int count;
    uint8_t counters[REGION_COUNTERS_MAX]; /* by slot */
};

/* A system call waits for all loads before it, so the way to the descriptor is short. */
struct inline_file {
    struct input *input;
    const struct share *share;
    size_t counter;
    struct tare_set *set;
    int slot;
};

struct thread_clock {
    clockid_t id;
    size_t counter;
    bool is_of_thread;
};

/* The terms of one counter are next to each other. */
struct counter_term {
    const struct perf_member *member;
    int64_t factor;
    size_t counter;
    bool is_first;
};

struct group {
    struct perf_group perf;
    ARRAY(struct counter_term) terms;
};

struct thread_counters {
    uint64_t missing; /* a bit for each counter that did not open on this thread */
    size_t inline_count, set_count, clock_count;
    bool has_other_files; /* than those that are read inline */
    struct inline_file inline_files[REGION_COUNTERS_MAX];
    struct file_set sets[2];
    struct thread_clock clocks[3];
    struct group software, hardware;
};

/* Of the process. The first thread writes them, and nothing changes them later. */
static region_event_list events;
static struct trace_counter described[REGION_COUNTERS_MAX];
static bool has_left_out;

static struct file_set *set_for(struct thread_counters *own, const struct tare_source *source)
{
    for (size_t i = 0; i < own->set_count; i++)
        if (own->sets[i].source == source)
            return &own->sets[i];
    struct tare_set *set = source->create();
    if (!set)
        return NULL;
    source->tolerate_failures(set);
    own->sets[own->set_count] = (struct file_set){.source = source, .set = set};
    return &own->sets[own->set_count++];
}

/* By its name, since PAPI_shutdown makes a source forget its codes. */
static bool add_files(struct thread_counters *own, const struct named_event *event, size_t counter)
{
    struct file_set *files = set_for(own, event->source);
    int code = event->source->lookup(event->info.name);

    if (code == -ENOENT)
        event->source->explain(event->info.name);
    if (!files || code < 0 || event->source->add(files->set, code) < 0)
        return false;
    files->counters[files->count++] = counter;
    return true;
}

/* By the thread's id, since another thread may end its last regions. */
static bool add_clock(struct thread_counters *own, clockid_t id, size_t counter)
{
    if (id == CLOCK_THREAD_CPUTIME_ID)
        pthread_getcpuclockid(pthread_self(), &id);
    own->clocks[own->clock_count++] =
        (struct thread_clock){id, counter, id != CLOCK_PROCESS_CPUTIME_ID};
    return true;
}

static bool add_terms(struct group *group, const struct region_event *event, size_t counter)
{
    static atomic_int logged_error; /* so that a thousand threads give one line */
    size_t members = group->perf.count, terms = group->terms.count;

    for (const struct perf_term *term = event->terms; term < event->terms + event->term_count;
         term++) {
        int index = perf_group_add(&group->perf, term->request);
        struct counter_term *added = index < 0 ? NULL : ARRAY_APPEND(&group->terms);
        if (!added) {
            int error = index < 0 ? index : -ENOMEM;
            if (!described[counter].name[0] || atomic_exchange(&logged_error, error) != error)
                perf_log_failure(event->named.name, term->request, error);
            perf_group_shorten(&group->perf, members);
            group->terms.count = terms;
            return false;
        }
        *added = (struct counter_term){&group->perf.members[index], term->factor, counter,
                                       term == event->terms};
    }
    return true;
}

static bool add(struct thread_counters *own, const struct region_event *event, size_t counter)
{
    if (event->origin == FROM_FILES)
        return add_files(own, &event->named, counter);
    if (event->origin == FROM_CLOCK)
        return add_clock(own, event->clock, counter);
    return add_terms(event->origin == FROM_SOFTWARE ? &own->software : &own->hardware, event,
                     counter);
}

static struct thread_counters *create(void)
{
    struct thread_counters *own = calloc(1, sizeof *own);
    size_t software = 0;

    if (!own) {
        tare_log("there is no memory for a thread's counters");
        return NULL;
    }
    for (size_t i = 0; i < events.count; i++)
        software += events.items[i].origin == FROM_SOFTWARE;
    own->software.perf = (struct perf_group){gettid(), .has_several = software > 1};
    own->hardware.perf = (struct perf_group){gettid(), true, .has_several = true};
    return own;
}

static void start_files(struct thread_counters *own, struct file_set *files)
{
    if (files->count && files->source->start(files->set) != 0)
        while (files->count)
            own->missing |= UINT64_C(1) << files->counters[--files->count];
    set_count_as_shown(files->set);
    files->is_inline = !files->count || set_inline_share(files->set, 0);
    own->has_other_files |= !files->is_inline;
    for (int slot = 0; files->is_inline && slot < files->count; slot++) {
        const struct share *share = set_inline_share(files->set, slot);
        own->inline_files[own->inline_count++] = (struct inline_file){
            share->track->input, share, files->counters[slot], files->set, slot};
    }
}

static void start(struct thread_counters *own)
{
    for (size_t i = 0; i < own->set_count; i++)
        start_files(own, &own->sets[i]);
    perf_group_start(&own->software.perf);
    perf_group_start(&own->hardware.perf);
}

static void abandon(struct thread_counters *own)
{
    perf_group_shorten(&own->software.perf, 0);
    perf_group_shorten(&own->hardware.perf, 0);
}

static void close_counters(struct thread_counters *own)
{
    abandon(own);
    for (size_t i = 0; i < own->set_count; i++)
        own->sets[i].source->destroy(own->sets[i].set);
    free(own->software.terms.items);
    free(own->hardware.terms.items);
    free(own);
}

/* For pthread_once, which passes nothing. */
static THREAD_LOCAL struct {
    const char *list;
    const struct tare_source *timing;
    struct thread_counters *opened;
} first_call;

static void describe_files(const struct file_set *files)
{
    for (int slot = 0; slot < files->count; slot++) {
        described[files->counters[slot]].renewal_ns = set_renewal_ns(files->set, slot);
        described[files->counters[slot]].files = set_files_hash(files->set, slot);
    }
}

/* A glob's events that cannot be read are no fault of the list. */
static void choose_events(void)
{
    has_left_out = region_events_find(&events, first_call.list, first_call.timing) != 0;
    struct thread_counters *own = create();
    size_t kept = 0;

    for (size_t i = 0; own && i < events.count; i++) {
        if (add(own, &events.items[i], kept)) {
            described[kept] = region_event_counter(&events.items[i]);
            events.items[kept++] = events.items[i];
        } else if (!events.items[i].named.glob) {
            has_left_out = true;
        }
    }
    events.count = kept;
    if (!own || !kept)
        return own ? close_counters(own) : (void)0;
    start(own);
    for (size_t i = 0; i < own->set_count; i++)
        describe_files(&own->sets[i]);
    first_call.opened = own;
}

static struct thread_counters *open_counters(const char *list, const struct tare_source *timing)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    first_call = (__typeof__(first_call)){list, timing, NULL};
    pthread_once(&once, choose_events);
    if (first_call.opened || !events.count)
        return first_call.opened;
    struct thread_counters *own = create();
    for (size_t i = 0; own && i < events.count; i++)
        own->missing |= (uint64_t)!add(own, &events.items[i], i) << i;
    if (own)
        start(own);
    return own;
}

static size_t describe(const struct trace_counter **counters, bool *left_out)
{
    *counters = described;
    *left_out = has_left_out;
    return events.count;
}

static __attribute__((noinline)) bool read_other_files(struct thread_counters *own, int64_t *values,
                                                       uint16_t *statuses)
{
    unsigned all = 0;

    for (const struct file_set *files = own->sets; files < own->sets + own->set_count; files++) {
        if (files->is_inline)
            continue;
        set_refresh(files->set);
        for (int slot = 0; slot < files->count; slot++)
            all |= statuses[files->counters[slot]] |=
                set_take_slot(files->set, slot, &values[files->counters[slot]]);
    }
    return all;
}

HOT bool read_inline_files(struct thread_counters *own, int64_t *values, uint16_t *statuses)
{
    unsigned all = 0;

    for (size_t i = 0; i < own->inline_count; i++) {
        const struct inline_file *file = &own->inline_files[i];
        if (MOSTLY(input_read(file->input)))
            values[file->counter] = (int64_t)share_value(file->share);
        else
            all |= statuses[file->counter] |=
                set_take_slot(file->set, file->slot, &values[file->counter]);
    }
    return all;
}

HOT bool read_files(struct thread_counters *own, int64_t *values, uint16_t *statuses)
{
    bool is_flagged = read_inline_files(own, values, statuses);

    return (RARELY(own->has_other_files) && read_other_files(own, values, statuses)) || is_flagged;
}

HOT bool read_group(struct group *group, bool may_be_closed, int64_t *values, uint16_t *statuses)
{
    if (!group->terms.count)
        return false;
    unsigned status = perf_group_read(&group->perf, may_be_closed);
    for (size_t i = 0; i < group->terms.count; i++) {
        const struct counter_term *term = &group->terms.items[i];
        values[term->counter] =
            (term->is_first ? 0 : values[term->counter]) + term->factor * term->member->value;
        statuses[term->counter] |= status;
    }
    return status;
}

HOT bool read_clocks(const struct thread_counters *own, bool with_process, int64_t *values,
                     uint16_t *statuses)
{
    bool is_flagged = false;
    struct timespec now;

    for (const struct thread_clock *clock = own->clocks; clock < own->clocks + own->clock_count;
         clock++) {
        if (!clock->is_of_thread && !with_process)
            continue;
        if (RARELY(clock_gettime(clock->id, &now) != 0)) {
            statuses[clock->counter] |= TARE_READ_FAILED;
            is_flagged = true;
        } else {
            values[clock->counter] = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
        }
    }
    return is_flagged;
}

static bool read_any(struct thread_counters *own, enum counter_reading reading, bool may_be_closed,
                     int64_t *values, uint16_t *statuses)
{
    int saved_errno = errno;
    bool is_flagged = own->missing;

    for (uint64_t missing = own->missing; RARELY(missing); missing &= missing - 1)
        statuses[__builtin_ctzll(missing)] |= TARE_READ_FAILED;
    if (reading == READ_AT_BEGIN)
        is_flagged |= read_files(own, values, statuses);
    else
        is_flagged |= read_clocks(own, reading == READ_AT_END, values, statuses);
    is_flagged |= read_group(&own->software, may_be_closed, values, statuses);
    is_flagged |= read_group(&own->hardware, may_be_closed, values, statuses);
    if (reading == READ_AT_BEGIN)
        is_flagged |= read_clocks(own, true, values, statuses);
    if (reading == READ_AT_END)
        is_flagged |= read_files(own, values, statuses);
    errno = saved_errno;
    return is_flagged;
}

static bool read_only_files(struct thread_counters *own, enum counter_reading reading,
                            bool may_be_closed, int64_t *values, uint16_t *statuses)
{
    (void)may_be_closed;
    return reading != READ_THREAD_SCOPE && read_inline_files(own, values, statuses);
}

/* Its one member is the one counter. */
static bool read_one_software_event(struct thread_counters *own, enum counter_reading reading,
                                    bool may_be_closed, int64_t *values, uint16_t *statuses)
{
    unsigned status = perf_group_read(&own->software.perf, may_be_closed);

    (void)reading;
    *values = own->software.perf.members->value;
    if (RARELY(status))
        *statuses |= status;
    return status;
}

/* With few events, asking about each kind is a good part of the work. */
static counter_read *choose_read(const struct thread_counters *own)
{
    if (own->inline_count == events.count)
        return read_only_files;
    return events.count == 1 && own->software.terms.count ? read_one_software_event : read_any;
}

const struct counter_reader tare_counter_reader = {
    tare_build, region_events_load, open_counters, describe, choose_read, close_counters, abandon};
