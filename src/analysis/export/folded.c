/* Folded stacks, for flame graphs: each call path with its self time in ns. */
#include <inttypes.h>

#include "analysis/call_tree.h"
#include "analysis/export/export.h"
#include "analysis/output/text.h"

/* A line has all the names of its path, so the output grows with the square of the depth. */
enum {
    DEPTH_MAX = 1000
};

struct folding {
    struct call_tree tree;
    uint32_t *paths, *deeper; /* by thread; `deeper` counts the open regions past DEPTH_MAX */
    bool was_cut;
};

static char *spell(const char *name)
{
    return text_printable(name, ";");
}

static int start(struct export *export)
{
    struct folding *folding = export->state = NEW(struct folding, 1);

    folding->paths = NEW(uint32_t, export->trace->threads.count);
    folding->deeper = NEW(uint32_t, export->trace->threads.count);
    return 0;
}

static void put(struct export *export, const struct item *item)
{
    struct folding *folding = export->state;
    uint32_t *current = &folding->paths[item->thread], *deeper = &folding->deeper[item->thread];

    if (item->type == ITEM_BEGIN && *current &&
        folding->tree.paths.items[*current].depth == DEPTH_MAX) {
        ++*deeper;
        folding->was_cut = true;
    } else if (item->type == ITEM_BEGIN) {
        *current = call_tree_child(&folding->tree, *current, item->name);
    }
    if (item->type != ITEM_END)
        return;
    if (*deeper) {
        --*deeper;
        return;
    }
    struct call_path *paths = folding->tree.paths.items;
    paths[*current].sums.self += (uint64_t)(item->time - item->begin);
    *current = paths[*current].parent;
    paths[*current].sums.self -= (uint64_t)(item->time - item->begin);
}

static int finish(struct export *export)
{
    struct folding *folding = export->state;
    const struct call_path *paths = folding->tree.paths.items;
    ARRAY(uint32_t) names = {0};

    for (uint32_t i = 1; i < folding->tree.paths.count; i++) {
        for (uint32_t path = i; path; path = paths[path].parent)
            *PUSH(&names) = paths[path].name;
        while (names.count--)
            fprintf(export->out, "%s%c", export->names[names.items[names.count]],
                    names.count ? ';' : ' ');
        names.count = 0;
        fprintf(export->out, "%" PRId64 "\n", paths[i].sums.self);
    }
    if (folding->was_cut)
        tare_log("folded stacks have at most %d levels; deeper regions count as the self time of "
                 "the last",
                 DEPTH_MAX);
    free(names.items);
    free(folding->deeper);
    call_tree_free(&folding->tree);
    free(folding->paths);
    free(folding);
    return 0;
}

const struct format folded_format = {"folded", false,  spell, start,
                                     put,      finish, false, NO_MESSAGES};
