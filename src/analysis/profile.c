#include "analysis/profile.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/cost.h"
#include "analysis/weights.h"
#include "format/reader/inline.h"

struct profiled_call {
    int64_t children; /* the time in the regions directly inside it */
    double overhead;  /* the thread's, at the begin */
    uint32_t path;    /* in the call tree, or 0 if that is not wanted */
    bool around_samples;
    bool in_team;   /* it is, or lies in, a parallel region that this thread has forked */
    uint64_t calls; /* that a run stands for, or 0 */
    struct weight weight;
};

/* struct sums within one thread, in types that are quicker. */
struct thread_sums {
    uint64_t calls, unfinished;
    int64_t total, self;
    double overhead, unseen_calls;
    bool is_estimate, around_samples;
};

/* One name in the process that is being read. */
struct name_in_process {
    /* Of the thread that is being read. */
    struct thread_sums sums, tallied; /* from its events, and from its tallies */
    uint32_t open;                    /* calls; more than one in a recursion */
    int64_t in_teams;                 /* see uses_add; it has no weight */
    int64_t latest_begin;

    /* Of the whole process. */
    bool listed, has_calls;
    int64_t rank_total;
    struct value_sums values;
};

/* The state of profile_read. */
struct region_summing {
    struct profile *profile;
    const struct trace *trace;
    struct thread_costs thread_costs;
    struct weighing weighing;
    double overhead;      /* tare's cost on this thread so far */
    double reading;       /* that of reading counters, until charge_counter_read adds it */
    int64_t reading_time; /* when they were read */
    uint64_t events, types;
    bool has_estimates;
    struct name_in_process *names;
    ARRAY(uint32_t) listed;            /* the names that this process has used */
    ARRAY(struct profiled_call) stack; /* by depth + 1 */
    ARRAY(struct thread_sums) by_path;
    ARRAY(uint32_t) paths; /* that this thread has used */
};

static struct sums summable_sums(struct thread_sums sums)
{
    return (struct sums){.calls = sums.calls,
                         .unfinished = sums.unfinished,
                         .total = sums.total,
                         .self = sums.self,
                         .overhead = summable(sums.overhead),
                         .unseen_calls = summable(sums.unseen_calls),
                         .is_estimate = sums.is_estimate,
                         .around_samples = sums.around_samples};
}

static inline struct name_in_process *name_state(struct region_summing *summing, uint32_t name)
{
    struct name_in_process *state = &summing->names[name];

    if (!state->listed)
        *PUSH(&summing->listed) = name;
    state->listed = true;
    return state;
}

/* Counters are read after the time is taken, so the regions that end at that time do not pay. */
HOT void charge_counter_read(struct region_summing *summing, const struct trace_event *event)
{
    if (RARELY(summing->reading) &&
        (event->time > summing->reading_time || event->type == TRACE_BEGIN)) {
        summing->overhead += summing->reading;
        summing->reading = 0;
    }
}

HOT void begin(struct region_summing *summing, const struct trace_event *event)
{
    struct profiled_call *call = AT(&summing->stack, event->depth + 1);
    struct profiled_call *parent = call - 1;

    weighing_follow(&summing->weighing, summing->trace, event);
    bool forks = summing->profile->uses.by_name[event->name] == USE_FORK;
    *call = (struct profiled_call){
        .overhead = summing->overhead,
        .in_team = parent->in_team || forks,
        .weight = weight_of(&summing->weighing, &summing->trace->names.items[event->name])};
    if (call->weight.is_estimate && call->weight.time != parent->weight.time)
        parent->around_samples = true;
    if (summing->profile->by_path)
        call->path = call_tree_child(&summing->profile->tree, parent->path, event->name);
    name_state(summing, event->name)->open++;
}

static struct thread_sums weighed(struct thread_sums sums, struct weight weight)
{
    const double ns_max = 0x1p62; /* so that it fits, whatever weight the trace has */

    sums.unseen_calls = (double)sums.calls * (weight.calls - 1);
    sums.total = llround(fmin((double)sums.total * weight.time, ns_max));
    sums.self = llround(fmin((double)sums.self * weight.time, ns_max));
    sums.overhead *= weight.time;
    sums.is_estimate = true;
    return sums;
}

static void add_to_path(struct region_summing *summing, uint32_t path, struct thread_sums more)
{
    struct thread_sums *sums = AT(&summing->by_path, path);

    if (!sums->calls)
        *PUSH(&summing->paths) = path;
    ADD_SUMS(sums, more);
}

HOT void end(struct region_summing *summing, const struct trace_event *event)
{
    struct profiled_call *call = AT(&summing->stack, event->depth + 1);
    struct name_in_process *state = &summing->names[event->name];
    int64_t elapsed = event->time - event->begin;
    struct spread *spread = &summing->profile->names[event->name].region_spread;
    struct thread_sums sums = {.calls = call->calls ? call->calls : 1,
                               .unfinished = event->flags != 0,
                               .total = elapsed,
                               .self = elapsed - call->children,
                               .overhead = summing->overhead - call->overhead,
                               .around_samples = call->around_samples};

    if (call->in_team)
        state->in_teams += (uint64_t)sums.self;
    state->latest_begin = event->begin;
    weighing_follow(&summing->weighing, summing->trace, event);
    if (call->weight.is_estimate)
        sums = weighed(sums, call->weight);
    call[-1].children += (uint64_t)elapsed;
    if (call->path)
        add_to_path(summing, call->path, sums);
    if (--state->open) { /* the outermost call of a recursion has this time too */
        sums.total = 0;
        sums.overhead = 0;
    }
    ADD_SUMS(&state->sums, sums);
    if (call->calls > 1)
        spread->has_runs = true;
    else
        spread_add(spread, elapsed);
}

static void change_weight(struct region_summing *summing, const struct trace_event *event)
{
    weighing_follow(&summing->weighing, summing->trace, event);
    if (summing->weighing.task && summing->weighing.weight.is_estimate)
        for (uint32_t depth = summing->weighing.task; depth <= event->depth; depth++)
            AT(&summing->stack, depth)->around_samples = true;
}

static void add_values(struct value_sums *sums, struct value_sums more)
{
    sums->name = more.name;
    sums->not_finite += more.not_finite;
    if (!more.count)
        return;
    sums->min = sums->count ? fmin(sums->min, more.min) : more.min;
    sums->max = sums->count ? fmax(sums->max, more.max) : more.max;
    sums->sum += more.sum;
    sums->count += more.count;
}

static struct value_sums one_value(uint32_t name, double value)
{
    if (!isfinite(value))
        return (struct value_sums){.name = name, .not_finite = 1};
    return (struct value_sums){.name = name, .count = 1, .min = value, .max = value, .sum = value};
}

static void add_other(struct region_summing *summing, const struct trace_event *event)
{
    if (event->type == TRACE_MARK)
        summing->profile->names[event->name].marks++;
    else if (event->type == TRACE_VALUE)
        add_values(&name_state(summing, event->name)->values, one_value(event->name, event->value));
    else if (event->type == TRACE_CALLS)
        (void)PAYLOAD(event, &AT(&summing->stack, event->depth)->calls);
    else if (event->type == OPENMP_WEIGHT)
        change_weight(summing, event);
    else if (event->type == TRACE_READING)
        summing->reading_time = event->time;
    summing->reading += thread_costs_reading(&summing->thread_costs, event);
    summing->overhead += thread_costs_spent(&summing->thread_costs, event);
    if (!is_type(event->type, PROGRAM_TYPES)) /* visit counts every event, since that is quicker */
        summing->events--;
}

HOT void visit(void *context, const struct trace_event *event)
{
    struct region_summing *summing = context;

    charge_counter_read(summing, event);
    if (event->type == TRACE_BEGIN)
        begin(summing, event);
    else if (event->type == TRACE_END)
        end(summing, event);
    else if (!is_type(event->type, MESSAGE_TYPES))
        add_other(summing, event);
    summing->overhead += thread_costs_charge(&summing->thread_costs, event);
    summing->types |= TRACE_TYPE(event->type);
    summing->events++;
}

static void add_tally(struct region_summing *summing, const struct trace_total *tally)
{
    struct thread_sums *tallied = &name_state(summing, tally->name)->tallied;
    struct thread_sums more = {tally->calls,
                               tally->unfinished,
                               (int64_t)tally->total_ns,
                               (int64_t)tally->self_ns,
                               NAN,
                               .is_estimate = tally->is_estimate,
                               .around_samples = tally->around_samples};

    ADD_SUMS(tallied, more);
    if (tally->min_ns <= tally->max_ns)
        spread_widen(&summing->profile->names[tally->name].region_spread, (int64_t)tally->min_ns,
                     (int64_t)tally->max_ns);
}

static void finish_thread(struct region_summing *summing, const struct trace *trace,
                          uint32_t thread)
{
    struct profile *profile = summing->profile;

    EACH (tally, &trace->threads.items[thread].tallies)
        add_tally(summing, tally);
    EACH (name, &summing->listed) {
        struct name_in_process *state = &summing->names[*name];
        state->tallied.unfinished = MAX(state->tallied.unfinished, state->sums.unfinished);
        if (state->tallied.calls && state->tallied.calls >= state->sums.calls)
            state->sums = state->tallied;
        struct sums sums = summable_sums(state->sums);
        if (profile->by_thread && sums.calls)
            *PUSH(&profile->threads) =
                (struct thread_profile){.thread = thread, .name = *name, .sums = sums};
        ADD_SUMS(&profile->names[*name].regions, sums);
        if (sums.calls)
            uses_add(&profile->uses, *name, &sums, state->in_teams, state->latest_begin);
        summing->has_estimates |= state->sums.is_estimate;
        state->rank_total += (uint64_t)state->sums.total;
        state->has_calls |= sums.calls || state->tallied.calls;
        state->sums = (struct thread_sums){0};
        state->tallied = (struct thread_sums){0};
        state->in_teams = 0;
    }
    uses_end_thread(&profile->uses,
                    summing->thread_costs.region > 0 ? summing->overhead + summing->reading : NAN);
    EACH (path, &summing->paths) {
        struct sums sums = summable_sums(summing->by_path.items[*path]);
        ADD_SUMS(&profile->tree.paths.items[*path].sums, sums);
        summing->by_path.items[*path] = (struct thread_sums){0};
    }
    summing->paths.count = 0;
}

/* `more` is of later processes. */
static void add_ranks(struct rank_sums *sums, struct rank_sums more)
{
    if (!more.count)
        return;
    if (!sums->count || more.max > sums->max) {
        sums->max = more.max;
        sums->slowest = more.slowest;
    }
    sums->min = sums->count ? MIN(sums->min, more.min) : more.min;
    sums->sum += (uint64_t)more.sum;
    sums->count += more.count;
}

static void finish_process(struct region_summing *summing, int32_t rank)
{
    EACH (index, &summing->listed) {
        struct name_in_process *state = &summing->names[*index];
        int64_t total = state->rank_total;
        if (rank >= 0 && state->has_calls)
            add_ranks(&summing->profile->names[*index].ranks,
                      (struct rank_sums){
                          .min = total, .max = total, .sum = total, .count = 1, .slowest = rank});
        if (state->values.count || state->values.not_finite)
            *PUSH(&summing->profile->values) = state->values;
        *state = (struct name_in_process){0};
    }
    summing->listed.count = 0;
}

static int read_threads(struct region_summing *summing, struct trace *trace,
                        const struct trace_process *process)
{
    int error = 0;

    for (uint32_t i = process->first_thread;
         !error && i < process->first_thread + process->thread_count; i++) {
        summing->weighing = (struct weighing){0};
        summing->thread_costs = thread_costs_for(trace, process);
        summing->overhead = summing->reading = 0;
        struct trace_cursor *cursor =
            must(trace_read_thread(trace, i, ALL_TYPES & ~TRACE_TYPE(TRACE_CALLER)));
        error = logged(trace_visit(cursor, UINT64_MAX, visit, summing));
        trace_cursor_close(cursor);
        finish_thread(summing, trace, i);
    }
    finish_process(summing, process->header.rank);
    uses_end_process(&summing->profile->uses, trace, process - trace->processes.items);
    return error;
}

static int exchange_totals(struct profile *profile, const struct region_summing *summing, int error)
{
    struct progress_of_partitions progress = {.error = error};
    struct {
        uint64_t events, types, has_estimates;
    } part = {summing->events, summing->types, summing->has_estimates};
    bool has_estimates = false;

    SEND_TO(EVERY_PARTITION, part);
    for (struct packets received = partitions_exchange(&progress); TAKE(&received, &part);) {
        profile->events += part.events;
        profile->types |= part.types;
        has_estimates |= part.has_estimates;
    }
    EACH (process, &summing->trace->processes)
        if (process->header.rank >= 0)
            profile->ranks++;
    profile->lacks_tasks = has_switched_off(summing->trace, KIND_OMP_TASK);
    profile->partial = names_left_partial(summing->trace, has_estimates);
    return progress.error;
}

int profile_read(struct profile *profile, struct trace *trace)
{
    struct region_summing summing = {.profile = profile,
                                     .trace = trace,
                                     .names = NEW(struct name_in_process, trace->names.count)};
    int error = 0;

    profile->names = NEW(struct name_profile, trace->names.count);
    uses_open(&profile->uses, trace);
    EACH_IN_PARTITION (i, trace)
        if (!error)
            error = read_threads(&summing, trace, &trace->processes.items[i]);
    error = exchange_totals(profile, &summing, error);
    free(summing.names);
    free(summing.listed.items);
    free(summing.stack.items);
    free(summing.by_path.items);
    free(summing.paths.items);
    return error;
}

static void send_name(const struct name_profile *name)
{
    SEND_TO(ROOT, *name);
    if (name->region_spread.histogram)
        histogram_send(name->region_spread.histogram, ROOT);
    if (name->span_spread.histogram)
        histogram_send(name->span_spread.histogram, ROOT);
}

static void take_spread(struct spread *spread, const struct spread *other, struct packets *received)
{
    if (other->has_limits)
        spread_widen(spread, other->min, other->max);
    spread->has_runs |= other->has_runs;
    if (!other->histogram) /* an address in the other partition, which only tells that it has one */
        return;
    if (!spread->histogram)
        spread->histogram = NEW(struct histogram, 1);
    histogram_take(spread->histogram, received);
}

void profile_collect(struct profile *profile, const struct trace *trace)
{
    struct name_profile other;
    uint32_t index;

    for (index = 0; !is_root() && index < trace->names.count; index++) {
        const struct name_profile *name = &profile->names[index];
        if (name->regions.calls || name->spans.calls || name->marks) {
            SEND_TO(ROOT, index);
            send_name(name);
        }
    }
    for (struct packets received = partitions_exchange(NULL);
         TAKE(&received, &index) && TAKE(&received, &other);) {
        struct name_profile *name = &profile->names[index];
        ADD_SUMS(&name->regions, other.regions);
        ADD_SUMS(&name->spans, other.spans);
        take_spread(&name->region_spread, &other.region_spread, &received);
        take_spread(&name->span_spread, &other.span_spread, &received);
        add_ranks(&name->ranks, other.ranks);
        name->marks += other.marks;
    }
    PARTITIONS_COLLECT(&profile->values);
    EACH (values, &profile->values)
        add_values(&profile->names[values->name].values, *values);
    PARTITIONS_COLLECT(&profile->threads);
    PARTITIONS_COLLECT(&profile->uses.processes);
    call_tree_collect(&profile->tree);
}

/* A worker seems to idle in the teams that are left out, and the spans of tasks have no weights. */
static bool is_left_partial(const struct trace_name *name, bool has_estimates, bool lacks_tasks)
{
    if (name->flags & NAME_SWITCHED_OFF)
        return true;
    if (name->kind == KIND_OMP)
        return has_estimates && openmp_name_is(name->text, OPENMP_IDLE);
    if (name->kind == KIND_OMP_TASK)
        return (has_estimates || lacks_tasks) && openmp_name_is(name->text, OPENMP_TASK);
    return false;
}

bool *names_left_partial(const struct trace *trace, bool has_estimates)
{
    bool *partial = NEW(bool, trace->names.count);
    bool lacks_tasks = has_switched_off(trace, KIND_OMP_TASK);

    for (size_t i = 0; i < trace->names.count; i++)
        partial[i] = is_left_partial(&trace->names.items[i], has_estimates, lacks_tasks);
    return partial;
}

static void free_spread(struct spread *spread)
{
    if (spread->histogram)
        histogram_free(spread->histogram);
    free(spread->histogram);
}

void profile_free(struct profile *profile, const struct trace *trace)
{
    for (size_t i = 0; profile->names && i < trace->names.count; i++) {
        free_spread(&profile->names[i].region_spread);
        free_spread(&profile->names[i].span_spread);
    }
    free(profile->names);
    free(profile->partial);
    free(profile->threads.items);
    free(profile->values.items);
    call_tree_free(&profile->tree);
    uses_free(&profile->uses);
}
