/* Folded stacks, for flame graphs: each call path with its self time in ns. Sampled functions stand
 * on top of the path that was open, and take their time out of its own. */
#include <assert.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/call_tree.h"
#include "analysis/code/samples.h"
#include "analysis/export/export.h"
#include "analysis/output/text.h"
#include "format/code.h"

/* A line has all the names of its path, so the output grows with the square of the depth. */
enum {
    DEPTH_MAX = 1000
};

/* The samples that have one call path, and one function on top of it. */
struct sampled_frames {
    uint32_t path, frames; /* the second is a number in `frames` */
    uint64_t ns;
};

struct folded_thread {
    uint32_t path;
    uint32_t deeper; /* the open regions past DEPTH_MAX */
    struct sample_cursor cursor;
};

struct folded_stacks {
    struct call_tree tree;
    struct folded_thread *threads;
    bool was_cut;

    struct code_samples samples;
    struct tare_names frames;     /* a function and those inlined in it, as they are written */
    ARRAY(uint32_t) place_frames; /* by place: its number in `frames`, plus 1 */
    ARRAY(struct sampled_frames) sampled;
    struct tare_map sampled_numbers; /* path and frames -> index + 1 */
};

static char *spell(const char *name)
{
    return text_printable(name, ";");
}

static int start(struct export *export)
{
    struct folded_stacks *stacks = NEW(struct folded_stacks, 1);
    int error = code_samples_read(&stacks->samples, export->trace);

    if (error) {
        code_samples_free(&stacks->samples);
        free(stacks);
        return error;
    }
    export->state = stacks;
    stacks->threads = NEW(struct folded_thread, export->trace->threads.count);
    for (uint32_t i = 0; i < export->trace->threads.count; i++)
        stacks->threads[i].cursor = (struct sample_cursor){&stacks->samples, i, 0};
    return 0;
}

/* A place's function, and then each that is inlined in it, between semicolons. From malloc. */
static char *spell_frames(const char *place_text)
{
    OWNED *fields = text_of("%s", place_text);
    struct code_place place = code_place_split(fields);
    OWNED *function = spell(place.function ? place.function : "");

    if (!place.inlined)
        return text_of("%s", function);
    OWNED *inlined = spell(place.inlined);
    for (char *joint = strstr(inlined, INLINED_JOINT); joint;
         joint = strstr(joint, INLINED_JOINT)) {
        const char *rest = joint + strlen(INLINED_JOINT);
        *joint++ = ';';
        memmove(joint, rest, strlen(rest) + 1);
    }
    return text_of("%s;%s", function, inlined);
}

static void add_sampled(struct folded_stacks *stacks, uint32_t path, uint32_t place, uint64_t ns)
{
    uint32_t *frames = AT(&stacks->place_frames, place);

    if (!*frames) {
        OWNED *text = spell_frames(stacks->samples.places.texts.items[place]);
        *frames = number_of_text(&stacks->frames, text) + 1;
    }
    uint64_t *number = map_at(&stacks->sampled_numbers, path, *frames);
    if (!*number) {
        *PUSH(&stacks->sampled) = (struct sampled_frames){path, *frames - 1, 0};
        *number = stacks->sampled.count;
    }
    AT(&stacks->sampled, *number - 1)->ns += ns;
}

/* Adds the thread's samples before this time to the path that is open. */
static void take_samples(struct export *export, uint32_t number, int64_t until)
{
    struct folded_stacks *stacks = export->state;
    struct folded_thread *thread = &stacks->threads[number];
    struct trace_clock clock =
        export->clocks.by_process[export->trace->threads.items[number].process];

    if (!samples_are_left(&thread->cursor) || !export->subset.threads[number])
        return;
    if (until != INT64_MAX)
        until = trace_stored_time(clock, until);
    for (const struct code_sample *sample; (sample = sample_before(&thread->cursor, until));) {
        int64_t time = MAX(trace_corrected_time(clock, sample->time), 0);
        if (subset_keeps_time(&export->subset, number, time) &&
            (thread->path || !chooses_regions(&export->filter)))
            add_sampled(stacks, thread->path, sample->place, sample->ns);
    }
}

static void put(struct export *export, const struct item *item)
{
    struct folded_stacks *stacks = export->state;
    struct folded_thread *thread = &stacks->threads[item->thread];

    if (item->type != ITEM_BEGIN && item->type != ITEM_END)
        return;
    take_samples(export, item->thread, item->time);
    struct call_path *paths = stacks->tree.paths.items;
    if (item->type == ITEM_BEGIN && thread->path && paths[thread->path].depth == DEPTH_MAX) {
        thread->deeper++;
        stacks->was_cut = true;
    } else if (item->type == ITEM_BEGIN) {
        thread->path = call_tree_child(&stacks->tree, thread->path, item->name);
    } else if (thread->deeper) {
        thread->deeper--;
    } else {
        assert(thread->path); /* regions nest */
        paths[thread->path].sums.self += (uint64_t)(item->time - item->begin);
        thread->path = paths[thread->path].parent;
        paths[thread->path].sums.self -= (uint64_t)(item->time - item->begin);
    }
}

/* Samples of threads that have recorded no events have no place under a filter. */
static void take_last_samples(struct export *export)
{
    struct folded_stacks *stacks = export->state;
    const struct filter *filter = &export->filter;

    for (uint32_t i = 0; i < export->trace->threads.count; i++)
        take_samples(export, i, INT64_MAX);
    if (chooses_regions(filter) || filter->ranks || filter->threads)
        return;
    if (has_window(filter) && stacks->samples.loose.count) {
        tare_log("the samples of threads that have no events are left out of a window of time");
        return;
    }
    EACH (sum, &stacks->samples.loose)
        if (sum->samples)
            add_sampled(stacks, 0, sum - stacks->samples.loose.items, sum->ns);
}

/* Takes the samples' time off the self time of their paths. By chance, they may stand for more time
 * than their path has, and are then scaled down to that. */
static void take_out_of_paths(struct folded_stacks *stacks)
{
    struct call_path *paths = AT(&stacks->tree.paths, 0);
    uint64_t *left = NEW(uint64_t, stacks->tree.paths.count); /* the samples' ns, by path */

    EACH (sampled, &stacks->sampled)
        left[sampled->path] += sampled->ns;
    EACH (sampled, &stacks->sampled) {
        uint64_t ns = sampled->ns, self = MAX(paths[sampled->path].sums.self, 0);
        if (sampled->path && left[sampled->path] > self)
            sampled->ns = (uint64_t)((long double)ns * self / left[sampled->path]);
        left[sampled->path] -= ns;
        paths[sampled->path].sums.self -= sampled->ns;
    }
    free(left);
}

/* `frames` may be NULL. */
static void write_line(struct export *export, uint32_t path, const char *frames, int64_t ns)
{
    const struct folded_stacks *stacks = export->state;
    const struct call_path *paths = stacks->tree.paths.items;
    const char *names[DEPTH_MAX + 1]; /* the innermost first */
    size_t count = 0;

    assert(paths[path].depth <= DEPTH_MAX);
    if (frames)
        names[count++] = frames;

    for (; path; path = paths[path].parent)
        names[count++] = export->names[paths[path].name];
    while (count--)
        fprintf(export->out, "%s%c", names[count], count ? ';' : ' ');
    fprintf(export->out, "%" PRId64 "\n", ns);
}

static int finish(struct export *export)
{
    struct folded_stacks *stacks = export->state;

    take_last_samples(export);
    take_out_of_paths(stacks);
    for (uint32_t i = 1; i < stacks->tree.paths.count; i++)
        write_line(export, i, NULL, stacks->tree.paths.items[i].sums.self);
    EACH (sampled, &stacks->sampled)
        write_line(export, sampled->path, stacks->frames.texts.items[sampled->frames],
                   (int64_t)sampled->ns);
    if (stacks->was_cut)
        tare_log("folded stacks have at most %d levels; deeper regions count as the self time of "
                 "the last",
                 DEPTH_MAX);
    int error = stacks->samples.store ? store_error(stacks->samples.store) : 0;
    call_tree_free(&stacks->tree);
    code_samples_free(&stacks->samples);
    tare_names_free(&stacks->frames);
    tare_map_free(&stacks->sampled_numbers);
    free(stacks->place_frames.items);
    free(stacks->sampled.items);
    free(stacks->threads);
    free(stacks);
    return error;
}

const struct format folded_format = {.name = "folded",
                                     .spell = spell,
                                     .start = start,
                                     .put = put,
                                     .finish = finish,
                                     .mpi = NO_MESSAGES};
