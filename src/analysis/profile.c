#include "analysis/profile.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/cost.h"
#include "analysis/weights.h"

struct open_call {
    int64_t children;
    double overhead; /* the thread's, at the begin */
    uint32_t path;
    bool around_samples;
    uint64_t calls; /* that a run stands for, or 0 */
    struct weight weight;
};

struct local {
    struct sums sums, tallied; /* of this thread */
    uint32_t open;
    bool listed;
    int64_t rank_total;
};

struct summing {
    struct profile *profile;
    const struct trace *trace;
    struct ledger ledger;
    struct weighing weighing;
    double overhead;
    bool has_estimates;
    struct local *locals;
    ARRAY(uint32_t) listed;        /* the names that this process has used */
    ARRAY(struct open_call) stack; /* by depth + 1 */
};

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t name)
{
    uint64_t *child = map_at(&tree->children, parent, name);

    if (!*child) {
        uint32_t depth = AT(&tree->paths, parent)->depth + 1,
                 sibling = tree->paths.items[parent].first_child;
        *child = tree->paths.items[parent].first_child = tree->paths.count;
        *PUSH(&tree->paths) = (struct call_path){
            .name = name, .parent = parent, .depth = depth, .next_sibling = sibling};
    }
    return *child;
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->paths.items);
    tare_map_free(&tree->children);
}

/* Sums wrap on purpose, so that no trace can make them overflow. */
static inline void add_sums(struct sums *sums, struct sums more)
{
    sums->calls += more.calls;
    sums->unfinished += more.unfinished;
    sums->total += (uint64_t)more.total;
    sums->self += (uint64_t)more.self;
    sums->overhead += more.overhead;
    sums->unseen_calls += more.unseen_calls;
    sums->is_estimate |= more.is_estimate;
    sums->around_samples |= more.around_samples;
}

static inline struct local *local_of(struct summing *summing, uint32_t name)
{
    struct local *local = &summing->locals[name];

    if (!local->listed)
        *PUSH(&summing->listed) = name;
    local->listed = true;
    return local;
}

static inline void begin(struct summing *summing, const struct trace_event *event)
{
    struct open_call *call = AT(&summing->stack, event->depth + 1);

    weighing_follow(&summing->weighing, summing->trace, event);
    *call = (struct open_call){
        .overhead = summing->overhead,
        .weight = weight_of(&summing->weighing, &summing->trace->names.items[event->name])};
    call[-1].around_samples |=
        call->weight.is_estimate && call->weight.time != call[-1].weight.time;
    if (summing->profile->by_path)
        call->path = call_tree_child(&summing->profile->tree, call[-1].path, event->name);
    local_of(summing, event->name)->open++;
}

static struct sums weighed(struct sums sums, struct weight weight)
{
    sums.unseen_calls = (double)sums.calls * (weight.calls - 1);
    sums.total = llround(fmin((double)sums.total * weight.time, 0x1p62));
    sums.self = llround(fmin((double)sums.self * weight.time, 0x1p62));
    sums.overhead *= weight.time;
    sums.is_estimate = true;
    return sums;
}

static inline void end(struct summing *summing, const struct trace_event *event)
{
    struct open_call *call = AT(&summing->stack, event->depth + 1);
    struct local *local = &summing->locals[event->name];
    int64_t elapsed = event->time - event->begin;
    struct spread *spread = &summing->profile->names[event->name].region_spread;
    struct sums sums = {call->calls ? call->calls : 1,
                        event->flags != 0,
                        elapsed,
                        elapsed - call->children,
                        summing->overhead - call->overhead,
                        .around_samples = call->around_samples};

    weighing_follow(&summing->weighing, summing->trace, event);
    if (call->weight.is_estimate)
        sums = weighed(sums, call->weight);
    call[-1].children += (uint64_t)elapsed;
    if (call->path)
        add_sums(&summing->profile->tree.paths.items[call->path].sums, sums);
    if (--local->open)
        sums.total = 0, sums.overhead = 0;
    add_sums(&local->sums, sums);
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

static void add_value(struct name_profile *name, double value)
{
    name->value_min = name->values ? fmin(name->value_min, value) : value;
    name->value_max = name->values ? fmax(name->value_max, value) : value;
    name->value_sum += value;
    name->values++;
}

static inline void visit(void *context, const struct trace_event *event)
{
    struct summing *summing = context;
    struct profile *profile = summing->profile;

    if (event->type == TRACE_BEGIN)
        begin(summing, event);
    else if (event->type == TRACE_END)
        end(summing, event);
    else if (event->type == TRACE_MARK)
        profile->names[event->name].marks++;
    else if (event->type == TRACE_VALUE)
        add_value(&profile->names[event->name], event->value);
    else if (event->type == TRACE_CALLS)
        (void)PAYLOAD(event, &AT(&summing->stack, event->depth)->calls);
    else if (event->type == OPENMP_WEIGHT)
        change_weight(summing, event);
    summing->overhead += ledger_spent(&summing->ledger, event);
    summing->overhead += ledger_charge(&summing->ledger, event);
    profile->types |= TRACE_TYPE(event->type);
    profile->events += is_type(event->type, PROGRAM_TYPES);
}

static void add_tally(struct summing *summing, const struct trace_total *tally)
{
    add_sums(&local_of(summing, tally->name)->tallied,
             (struct sums){tally->calls, tally->unfinished, (int64_t)tally->total_ns,
                           (int64_t)tally->self_ns, NAN, .is_estimate = tally->is_estimate,
                           .around_samples = tally->around_samples});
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
        if (profile->by_thread && local->sums.calls)
            *PUSH(&profile->threads) = (struct thread_profile){thread, *name, local->sums};
        add_sums(&profile->names[*name].regions, local->sums);
        summing->has_estimates |= local->sums.is_estimate;
        local->rank_total += (uint64_t)local->sums.total;
        local->sums = local->tallied = (struct sums){0};
    }
}

static void finish_process(struct summing *summing, int32_t rank)
{
    summing->profile->ranks += rank >= 0;
    EACH (index, &summing->listed) {
        struct name_profile *name = &summing->profile->names[*index];
        int64_t total = summing->locals[*index].rank_total;
        summing->locals[*index] = (struct local){0};
        if (rank < 0)
            continue;
        if (!name->ranks || total > name->rank_max) {
            name->rank_max = total;
            name->slowest_rank = rank;
        }
        name->rank_min = name->ranks++ ? MIN(name->rank_min, total) : total;
        name->rank_sum += (uint64_t)total;
    }
    summing->listed.count = 0;
}

int profile_read(struct profile *profile, struct trace *trace)
{
    struct summing summing = {
        .profile = profile, .trace = trace, .locals = NEW(struct local, trace->names.count)};
    int error = 0;

    profile->names = NEW(struct name_profile, trace->names.count);
    EACH (process, &trace->processes) {
        for (uint32_t i = 0; !error && i < process->thread_count; i++) {
            summing.weighing = (struct weighing){0};
            summing.ledger = (struct ledger){.ns_per_tick = process->ns_per_tick};
            error =
                trace_pass(trace_read_thread(trace, process->first_thread + i), visit, &summing);
            finish_thread(&summing, trace, process->first_thread + i);
        }
        finish_process(&summing, process->header.rank);
    }
    profile->lacks_tasks = has_switched_off(trace, KIND_OMP_TASK);
    profile->partial = names_left_partial(trace, summing.has_estimates);
    free(summing.locals);
    free(summing.listed.items);
    free(summing.stack.items);
    return error;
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
    call_tree_free(&profile->tree);
}
