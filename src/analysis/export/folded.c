/* Folded stacks, for flame graphs: each call path with its self time in ns. Sampled functions stand
 * on top of the path that was open, and take their time out of its own. */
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

struct sampled_frames {
    uint32_t path, frames;
    uint64_t ns;
};

struct folded_thread {
    uint32_t path;
    uint32_t deeper; /* the open regions past DEPTH_MAX */
    struct sample_cursor cursor;
};

struct folding {
    struct call_tree tree;
    struct folded_thread *threads;
    bool was_cut;

    struct code_samples samples;
    struct tare_names frames;     /* a function and those inlined in it, as they are written */
    ARRAY(uint32_t) place_frames; /* by place, plus 1 */
    ARRAY(struct sampled_frames) sampled;
    struct tare_map sampled_numbers; /* path and frames -> index + 1 */
};

static char *spell(const char *name)
{
    return text_printable(name, ";");
}

static int start(struct export *export)
{
    struct folding *folding = export->state = NEW(struct folding, 1);
    int error = code_samples_read(&folding->samples, export->trace);

    if (error) {
        code_samples_free(&folding->samples);
        free(folding);
        return error;
    }
    folding->threads = NEW(struct folded_thread, export->trace->threads.count);
    for (uint32_t i = 0; i < export->trace->threads.count; i++)
        folding->threads[i].cursor = (struct sample_cursor){&folding->samples, i, 0};
    return 0;
}

/* From malloc. */
static char *spell_frames(const char *place_text)
{
    OWNED *fields = text_of("%s", place_text);
    struct code_place place = code_place_split(fields);
    char *function = spell(place.function ? place.function : "");

    if (!place.inlined)
        return function;
    OWNED *inlined = spell(place.inlined);
    for (char *joint = inlined; (joint = strstr(joint, INLINED_JOINT));) {
        *joint++ = ';';
        memmove(joint, joint + strlen(INLINED_JOINT) - 1,
                strlen(joint + strlen(INLINED_JOINT) - 1) + 1);
    }
    char *frames = text_of("%s;%s", function, inlined);
    free(function);
    return frames;
}

static void add_sampled(struct folding *folding, uint32_t path, uint32_t place, uint64_t ns)
{
    uint32_t *frames = AT(&folding->place_frames, place);

    if (!*frames) {
        OWNED *text = spell_frames(folding->samples.places.texts.items[place]);
        *frames = number_of_text(&folding->frames, text) + 1;
    }
    uint64_t *number = map_at(&folding->sampled_numbers, path, *frames);
    if (!*number) {
        *PUSH(&folding->sampled) = (struct sampled_frames){path, *frames - 1, 0};
        *number = folding->sampled.count;
    }
    AT(&folding->sampled, *number - 1)->ns += ns;
}

/* A filter of regions leaves out the samples that lie in none of those that it keeps. */
static bool keeps_outside_regions(const struct filter *filter)
{
    return !filter->names && !filter->min_duration;
}

static void take_samples(struct export *export, uint32_t number, int64_t until)
{
    struct folding *folding = export->state;
    struct folded_thread *thread = &folding->threads[number];
    struct trace_clock clock =
        export->clocks.by_process[export->trace->threads.items[number].process];

    if (!samples_are_left(&thread->cursor) || !export->sieve.threads[number])
        return;
    until = until == INT64_MAX ? until : trace_stored_time(clock, until);
    for (const struct code_sample *sample; (sample = sample_before(&thread->cursor, until));) {
        int64_t time = MAX(trace_corrected_time(clock, sample->time), 0);
        if (sieve_keeps_moment(&export->sieve, number, time) &&
            (thread->path || keeps_outside_regions(&export->filter)))
            add_sampled(folding, thread->path, sample->place, sample->ns);
    }
}

static void put(struct export *export, const struct item *item)
{
    struct folding *folding = export->state;
    struct folded_thread *thread = &folding->threads[item->thread];

    if (item->type != ITEM_BEGIN && item->type != ITEM_END)
        return;
    take_samples(export, item->thread, item->time);
    struct call_path *paths = folding->tree.paths.items;
    if (item->type == ITEM_BEGIN && thread->path && paths[thread->path].depth == DEPTH_MAX) {
        thread->deeper++;
        folding->was_cut = true;
    } else if (item->type == ITEM_BEGIN) {
        thread->path = call_tree_child(&folding->tree, thread->path, item->name);
    } else if (thread->deeper) {
        thread->deeper--;
    } else {
        paths[thread->path].sums.self += (uint64_t)(item->time - item->begin);
        thread->path = paths[thread->path].parent;
        paths[thread->path].sums.self -= (uint64_t)(item->time - item->begin);
    }
}

/* Samples of threads that have recorded no events have no place under a filter. */
static void take_last_samples(struct export *export)
{
    struct folding *folding = export->state;
    const struct filter *filter = &export->filter;

    for (uint32_t i = 0; i < export->trace->threads.count; i++)
        take_samples(export, i, INT64_MAX);
    if (!keeps_outside_regions(filter) || filter->ranks || filter->threads)
        return;
    if (has_window(filter) && folding->samples.loose.count)
        return tare_log(
            "the samples of threads that have no events are left out of a window of time");
    EACH (sum, &folding->samples.loose)
        if (sum->samples)
            add_sampled(folding, 0, sum - folding->samples.loose.items, sum->ns);
}

/* By chance, a path's samples may stand for more time than it has. They then share that. */
static void take_out_of_paths(struct folding *folding)
{
    struct call_path *paths = AT(&folding->tree.paths, 0);
    uint64_t *left = NEW(uint64_t, folding->tree.paths.count);

    EACH (sampled, &folding->sampled)
        left[sampled->path] += sampled->ns;
    EACH (sampled, &folding->sampled) {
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
    const struct call_path *paths = ((struct folding *)export->state)->tree.paths.items;
    const char *names[DEPTH_MAX + 1] = {frames};
    size_t count = frames != NULL;

    for (; path; path = paths[path].parent)
        names[count++] = export->names[paths[path].name];
    while (count--)
        fprintf(export->out, "%s%c", names[count], count ? ';' : ' ');
    fprintf(export->out, "%" PRId64 "\n", ns);
}

static int finish(struct export *export)
{
    struct folding *folding = export->state;

    take_last_samples(export);
    take_out_of_paths(folding);
    for (uint32_t i = 1; i < folding->tree.paths.count; i++)
        write_line(export, i, NULL, folding->tree.paths.items[i].sums.self);
    EACH (sampled, &folding->sampled)
        write_line(export, sampled->path, folding->frames.texts.items[sampled->frames],
                   (int64_t)sampled->ns);
    if (folding->was_cut)
        tare_log("folded stacks have at most %d levels; deeper regions count as the self time of "
                 "the last",
                 DEPTH_MAX);
    int error = folding->samples.store ? store_error(folding->samples.store) : 0;
    call_tree_free(&folding->tree);
    code_samples_free(&folding->samples);
    tare_names_free(&folding->frames);
    tare_map_free(&folding->sampled_numbers);
    free(folding->place_frames.items);
    free(folding->sampled.items);
    free(folding->threads);
    free(folding);
    return error;
}

const struct format folded_format = {"folded", false, spell,       start, put,
                                     finish,   false, NO_MESSAGES, NULL};
