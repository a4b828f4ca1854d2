/* The counters that regions read, open for one thread: files, clocks and perf events.
 * timing/thread_counters.h has the contract. A `counter` here is an index into the process's
 * list of events, and into the values that a read gives. */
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

/* The counters of one source. */
struct file_set {
    const struct tare_source *source;
    struct tare_set *set;
    bool is_inline; /* its slots are among the thread's `inline_files` */
    int count;
    uint8_t counters[REGION_COUNTERS_MAX]; /* by slot */
};

/* A slot that is read without a call. It repeats the pointer to its input, since a system call
 * waits for all loads before it, and so each pointer on the way to the descriptor costs time. */
struct inline_file {
    struct input *input;
    const struct slot_term *term;
    size_t counter;
    struct tare_set *set;
    int slot;
};

struct thread_clock {
    clockid_t id;
    size_t counter;
    bool is_of_process;
};

/* The terms of one counter are next to each other. */
struct perf_counter_term {
    const struct perf_member *member;
    int64_t factor;
    size_t counter;
    bool is_first; /* of its counter */
};

struct perf_counters {
    struct perf_group perf;
    ARRAY(struct perf_counter_term) terms;
};

struct thread_counters {
    uint64_t missing; /* a bit for each counter that did not open on this thread */
    size_t inline_count, set_count, clock_count;
    bool has_other_files; /* than those that are read inline */
    struct inline_file inline_files[REGION_COUNTERS_MAX];
    struct file_set sets[2];       /* infiniband and sysfs */
    struct thread_clock clocks[3]; /* wall, thread and process */
    struct perf_counters software, hardware;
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
    if (!files || code < 0)
        return false;
    if (event->source->add(files->set, code) < 0)
        return false;
    files->counters[files->count++] = counter;
    return true;
}

/* By the thread's id, since another thread may end its last regions. */
static void add_clock(struct thread_counters *own, clockid_t id, size_t counter)
{
    if (id == CLOCK_THREAD_CPUTIME_ID)
        pthread_getcpuclockid(pthread_self(), &id);
    own->clocks[own->clock_count++] = (struct thread_clock){
        .id = id, .counter = counter, .is_of_process = id == CLOCK_PROCESS_CPUTIME_ID};
}

/* While the list is being chosen, each failure is logged. Later a cause is not repeated, so that a
 * thousand threads give one line. */
static void log_perf_failure(const struct region_event *event, const struct perf_term *term,
                             size_t counter, int error)
{
    static atomic_int logged_error;
    bool is_chosen = described[counter].name[0];

    if (is_chosen && atomic_exchange(&logged_error, error) == error)
        return;
    perf_log_failure(event->named.name, term->request, error);
}

static bool add_terms(struct perf_counters *group, const struct region_event *event, size_t counter)
{
    size_t members = group->perf.count, terms = group->terms.count;

    for (const struct perf_term *term = event->terms; term < event->terms + event->term_count;
         term++) {
        int index = perf_group_add(&group->perf, term->request);
        struct perf_counter_term *added = index < 0 ? NULL : ARRAY_APPEND(&group->terms);
        if (!added) {
            log_perf_failure(event, term, counter, index < 0 ? index : -ENOMEM);
            perf_group_shorten(&group->perf, members);
            group->terms.count = terms;
            return false;
        }
        *added = (struct perf_counter_term){.member = &group->perf.members[index],
                                            .factor = term->factor,
                                            .counter = counter,
                                            .is_first = term == event->terms};
    }
    return true;
}

static bool add(struct thread_counters *own, const struct region_event *event, size_t counter)
{
    switch (event->origin) {
    case FROM_FILES:
        return add_files(own, &event->named, counter);
    case FROM_CLOCK:
        add_clock(own, event->clock, counter);
        return true;
    case FROM_SOFTWARE:
        return add_terms(&own->software, event, counter);
    default:
        return add_terms(&own->hardware, event, counter);
    }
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
        if (events.items[i].origin == FROM_SOFTWARE)
            software++;
    own->software.perf = (struct perf_group){.thread = gettid(), .has_several = software > 1};
    own->hardware.perf =
        (struct perf_group){.thread = gettid(), .is_of_hardware = true, .has_several = true};
    return own;
}

static void start_files(struct thread_counters *own, struct file_set *files)
{
    int error = files->count ? files->source->start(files->set) : 0;

    if (error) {
        for (int slot = 0; slot < files->count; slot++)
            own->missing |= UINT64_C(1) << files->counters[slot];
        files->count = 0;
    }
    set_count_as_shown(files->set);
    files->is_inline = !files->count || set_inline_term(files->set, 0);
    own->has_other_files |= !files->is_inline;
    for (int slot = 0; files->is_inline && slot < files->count; slot++) {
        const struct slot_term *term = set_inline_term(files->set, slot);
        own->inline_files[own->inline_count++] =
            (struct inline_file){.input = term->accumulator->input,
                                 .term = term,
                                 .counter = files->counters[slot],
                                 .set = files->set,
                                 .slot = slot};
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

/* The arguments and the result of choose_events, since pthread_once passes none. */
static THREAD_LOCAL struct first_open {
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

/* Keeps the events of the list that open on this thread. It is no fault if some that a glob has
 * brought do not. */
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
    if (!own)
        return;
    if (!kept) {
        close_counters(own);
        return;
    }
    start(own);
    for (size_t i = 0; i < own->set_count; i++)
        describe_files(&own->sets[i]);
    first_call.opened = own;
}

static struct thread_counters *open_counters(const char *list, const struct tare_source *timing)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    first_call = (struct first_open){.list = list, .timing = timing};
    pthread_once(&once, choose_events);
    if (first_call.opened || !events.count)
        return first_call.opened;
    struct thread_counters *own = create();
    if (!own)
        return NULL;
    for (size_t i = 0; i < events.count; i++)
        if (!add(own, &events.items[i], i))
            own->missing |= UINT64_C(1) << i;
    start(own);
    return own;
}

static size_t describe(const struct trace_counter **counters, bool *left_out)
{
    *counters = described;
    *left_out = has_left_out;
    return events.count;
}

/* Each read_ function below returns whether it has flagged a counter. */

static __attribute__((noinline)) bool read_other_files(struct thread_counters *own, int64_t *values,
                                                       uint16_t *statuses)
{
    unsigned all = 0;

    for (const struct file_set *files = own->sets; files < own->sets + own->set_count; files++) {
        if (files->is_inline)
            continue;
        set_refresh(files->set);
        for (int slot = 0; slot < files->count; slot++) {
            size_t counter = files->counters[slot];
            statuses[counter] |= set_take_slot(files->set, slot, &values[counter]);
            all |= statuses[counter];
        }
    }
    return all;
}

HOT bool read_inline_files(struct thread_counters *own, int64_t *values, uint16_t *statuses)
{
    unsigned all = 0;

    for (size_t i = 0; i < own->inline_count; i++) {
        const struct inline_file *file = &own->inline_files[i];
        if (MOSTLY(input_read(file->input))) {
            values[file->counter] = (int64_t)slot_term_value(file->term);
        } else {
            statuses[file->counter] |= set_take_slot(file->set, file->slot, &values[file->counter]);
            all |= statuses[file->counter];
        }
    }
    return all;
}

HOT bool read_files(struct thread_counters *own, int64_t *values, uint16_t *statuses)
{
    bool is_flagged = read_inline_files(own, values, statuses);

    if (RARELY(own->has_other_files))
        is_flagged |= read_other_files(own, values, statuses);
    return is_flagged;
}

HOT bool read_perf(struct perf_counters *group, bool may_be_closed, int64_t *values,
                   uint16_t *statuses)
{
    if (!group->terms.count)
        return false;
    unsigned status = perf_group_read(&group->perf, may_be_closed);
    for (size_t i = 0; i < group->terms.count; i++) {
        const struct perf_counter_term *term = &group->terms.items[i];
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
        if (clock->is_of_process && !with_process)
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
    is_flagged |= read_perf(&own->software, may_be_closed, values, statuses);
    is_flagged |= read_perf(&own->hardware, may_be_closed, values, statuses);
    if (reading == READ_AT_BEGIN)
        is_flagged |= read_clocks(own, true, values, statuses);
    if (reading == READ_AT_END)
        is_flagged |= read_files(own, values, statuses);
    errno = saved_errno;
    return is_flagged;
}

/* Without noinline, GCC splits it in two, which adds a jump to each read. */
static __attribute__((noinline)) bool read_only_files(struct thread_counters *own,
                                                      enum counter_reading reading,
                                                      bool may_be_closed, int64_t *values,
                                                      uint16_t *statuses)
{
    (void)may_be_closed;
    if (reading == READ_THREAD_SCOPE)
        return false;
    return read_inline_files(own, values, statuses);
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

/* With few events, much of the time of read_any goes to looking for kinds that are not there. */
static counter_read *choose_read(const struct thread_counters *own)
{
    if (own->inline_count == events.count)
        return read_only_files;
    return events.count == 1 && own->software.terms.count ? read_one_software_event : read_any;
}

const struct counter_reader tare_counter_reader = {
    .build = tare_build,
    .load = region_events_load,
    .open = open_counters,
    .describe = describe,
    .choose_read = choose_read,
    .close = close_counters,
    .abandon = abandon,
};
