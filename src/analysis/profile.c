#include "analysis/profile.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/cost.h"
#include "analysis/weights.h"
#include "format/reader/inline.h"

struct open_call {
    int64_t children;
    double overhead; /* the thread's, at the begin */
    uint32_t path;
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

struct local {
    struct thread_sums sums, tallied;
    uint32_t open;
    bool listed, has_calls;
    int64_t in_teams, latest_begin; /* the first is a part of its self time, with no weight */
    int64_t rank_total;
    struct value_sums values;
};

struct summing {
    struct profile *profile;
    const struct trace *trace;
    struct ledger ledger;
    struct weighing weighing;
    double overhead;
    double reading; /* the overhead that follows `reading_time`, when all its ends are over */
    int64_t reading_time;
    uint64_t events, types;
    bool has_estimates;
    struct local *locals;
    ARRAY(uint32_t) listed;        /* the names that this process has used */
    ARRAY(struct open_call) stack; /* by depth + 1 */
    ARRAY(struct thread_sums) by_path;
    ARRAY(uint32_t) paths; /* that this thread has used */
};

static struct sums summable_sums(struct thread_sums sums)
{
    return (struct sums){sums.calls,       sums.unfinished,         sums.total,
                         sums.self,        summable(sums.overhead), summable(sums.unseen_calls),
                         sums.is_estimate, sums.around_samples};
}

static inline struct local *local_of(struct summing *summing, uint32_t name)
{
    struct local *local = &summing->locals[name];

    if (!local->listed)
        *PUSH(&summing->listed) = name;
    local->listed = true;
    return local;
}

HOT void settle_reading(struct summing *summing, const struct trace_event *event)
{
    if (RARELY(summing->reading) &&
        (event->time > summing->reading_time || event->type == TRACE_BEGIN)) {
        summing->overhead += summing->reading;
        summing->reading = 0;
    }
}

HOT void begin(struct summing *summing, const struct trace_event *event)
{
    struct open_call *call = AT(&summing->stack, event->depth + 1);

    weighing_follow(&summing->weighing, summing->trace, event);
    *call = (struct open_call){
        .overhead = summing->overhead,
        .in_team = call[-1].in_team | (summing->profile->uses.by_name[event->name] == USE_FORK),
        .weight = weight_of(&summing->weighing, &summing->trace->names.items[event->name])};
    call[-1].around_samples |=
        call->weight.is_estimate && call->weight.time != call[-1].weight.time;
    if (summing->profile->by_path)
        call->path = call_tree_child(&summing->profile->tree, call[-1].path, event->name);
    local_of(summing, event->name)->open++;
}

static struct thread_sums weighed(struct thread_sums sums, struct weight weight)
{
    sums.unseen_calls = (double)sums.calls * (weight.calls - 1);
    sums.total = llround(fmin((double)sums.total * weight.time, 0x1p62));
    sums.self = llround(fmin((double)sums.self * weight.time, 0x1p62));
    sums.overhead *= weight.time;
    sums.is_estimate = true;
    return sums;
}

static void add_to_path(struct summing *summing, uint32_t path, struct thread_sums more)
{
    struct thread_sums *sums = AT(&summing->by_path, path);

    if (!sums->calls)
        *PUSH(&summing->paths) = path;
    ADD_SUMS(sums, more);
}

HOT void end(struct summing *summing, const struct trace_event *event)
{
    struct open_call *call = AT(&summing->stack, event->depth + 1);
    struct local *local = &summing->locals[event->name];
    int64_t elapsed = event->time - event->begin;
    struct spread *spread = &summing->profile->names[event->name].region_spread;
    struct thread_sums sums = {call->calls ? call->calls : 1,
                               event->flags != 0,
                               elapsed,
                               elapsed - call->children,
                               summing->overhead - call->overhead,
                               .around_samples = call->around_samples};

    local->in_teams += (uint64_t)(call->in_team ? sums.self : 0);
    local->latest_begin = event->begin;
    weighing_follow(&summing->weighing, summing->trace, event);
    if (call->weight.is_estimate)
        sums = weighed(sums, call->weight);
    call[-1].children += (uint64_t)elapsed;
    if (call->path)
        add_to_path(summing, call->path, sums);
    if (--local->open)
        sums.total = 0, sums.overhead = 0;
    ADD_SUMS(&local->sums, sums);
    if (call->calls > 1)
        spread->has_runs = true;
    else
        spread_add(spread, elapsed);
}

static void change_weight(struct summing *summing, const struct trace_event *event)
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
    bool is_finite = isfinite(value);

    return (struct value_sums){name, is_finite, !is_finite, value, value, value};
}

static void add_other(struct summing *summing, const struct trace_event *event)
{
    if (event->type == TRACE_MARK)
        summing->profile->names[event->name].marks++;
    else if (event->type == TRACE_VALUE)
        add_values(&local_of(summing, event->name)->values, one_value(event->name, event->value));
    else if (event->type == TRACE_CALLS)
        (void)PAYLOAD(event, &AT(&summing->stack, event->depth)->calls);
    else if (event->type == OPENMP_WEIGHT)
        change_weight(summing, event);
    else if (event->type == TRACE_READING)
        summing->reading_time = event->time;
    summing->reading += ledger_reading(&summing->ledger, event);
    summing->overhead += ledger_spent(&summing->ledger, event);
    summing->events -= !is_type(event->type, PROGRAM_TYPES);
}

HOT void visit(void *context, const struct trace_event *event)
{
    struct summing *summing = context;

    settle_reading(summing, event);
    if (event->type == TRACE_BEGIN)
        begin(summing, event);
    else if (event->type == TRACE_END)
        end(summing, event);
    else if (!is_type(event->type, MESSAGE_TYPES))
        add_other(summing, event);
    summing->overhead += ledger_charge(&summing->ledger, event);
    summing->types |= TRACE_TYPE(event->type);
    summing->events++;
}

static void add_tally(struct summing *summing, const struct trace_total *tally)
{
    struct thread_sums *tallied = &local_of(summing, tally->name)->tallied,
                       more = {tally->calls,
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

static void finish_thread(struct summing *summing, const struct trace *trace, uint32_t thread)
{
    struct profile *profile = summing->profile;

    EACH (tally, &trace->threads.items[thread].tallies)
        add_tally(summing, tally);
    EACH (name, &summing->listed) {
        struct local *local = &summing->locals[*name];
        local->tallied.unfinished = MAX(local->tallied.unfinished, local->sums.unfinished);
        if (local->tallied.calls && local->tallied.calls >= local->sums.calls)
            local->sums = local->tallied;
        struct sums sums = summable_sums(local->sums);
        if (profile->by_thread && sums.calls)
            *PUSH(&profile->threads) = (struct thread_profile){thread, *name, sums};
        ADD_SUMS(&profile->names[*name].regions, sums);
        if (sums.calls)
            uses_add(&profile->uses, *name, &sums, local->in_teams, local->latest_begin);
        summing->has_estimates |= local->sums.is_estimate;
        local->rank_total += (uint64_t)local->sums.total;
        local->has_calls |= sums.calls || local->tallied.calls;
        local->sums = local->tallied = (struct thread_sums){0};
        local->in_teams = 0;
    }
    uses_end_thread(&profile->uses,
                    summing->ledger.region > 0 ? summing->overhead + summing->reading : NAN);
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

static void finish_process(struct summing *summing, int32_t rank)
{
    EACH (index, &summing->listed) {
        struct local *local = &summing->locals[*index];
        int64_t total = local->rank_total;
        add_ranks(&summing->profile->names[*index].ranks,
                  (struct rank_sums){total, total, total, rank >= 0 && local->has_calls, rank});
        if (local->values.count || local->values.not_finite)
            *PUSH(&summing->profile->values) = local->values;
        *local = (struct local){0};
    }
    summing->listed.count = 0;
}

static int read_threads(struct summing *summing, struct trace *trace,
                        const struct trace_process *process)
{
    int error = 0;

    for (uint32_t i = process->first_thread;
         !error && i < process->first_thread + process->thread_count; i++) {
        summing->weighing = (struct weighing){0};
        summing->ledger = ledger_for(trace, process);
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

static int pool_totals(struct profile *profile, const struct summing *summing, int error)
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
        profile->ranks += process->header.rank >= 0;
    profile->lacks_tasks = has_switched_off(summing->trace, KIND_OMP_TASK);
    profile->partial = names_left_partial(summing->trace, has_estimates);
    return progress.error;
}

int profile_read(struct profile *profile, struct trace *trace)
{
    struct summing summing = {
        .profile = profile, .trace = trace, .locals = NEW(struct local, trace->names.count)};
    int error = 0;

    profile->names = NEW(struct name_profile, trace->names.count);
    uses_open(&profile->uses, trace);
    EACH_IN_PARTITION (i, trace)
        error = error ? error : read_threads(&summing, trace, &trace->processes.items[i]);
    error = pool_totals(profile, &summing, error);
    free(summing.locals);
    free(summing.listed.items);
    free(summing.stack.items);
    free(summing.by_path.items);
    free(summing.paths.items);
    return error;
}

static void post_name(const struct name_profile *name)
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
    if (other->histogram && !spread->histogram)
        spread->histogram = NEW(struct histogram, 1);
    if (other->histogram)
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
            post_name(name);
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
bool *names_left_partial(const struct trace *trace, bool has_estimates)
{
    bool *partial = NEW(bool, trace->names.count),
         lacks_tasks = has_estimates || has_switched_off(trace, KIND_OMP_TASK);

    EACH (name, &trace->names)
        partial[name - trace->names.items] =
            name->flags & NAME_SWITCHED_OFF ||
            (has_estimates && name->kind == KIND_OMP && openmp_name_is(name->text, OPENMP_IDLE)) ||
            (lacks_tasks && name->kind == KIND_OMP_TASK && openmp_name_is(name->text, OPENMP_TASK));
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
