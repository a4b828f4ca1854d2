#include "exclusions.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "analysis/memory.h"
#include "base/globs.h"
#include "base/printable.h"
#include "symbols/filter.h"

enum {
    ENTRIES_MAX = 64, /* hot functions that get an entry of their own; this also bounds the work */
    ENTRY_LENGTH_MAX = 200, /* bytes */
    SCOPE_LEAST = 3         /* hot functions that justify leaving out a whole class or namespace */
};

typedef ARRAY(char *) text_list;

static void texts_free(text_list *texts)
{
    EACH (text, texts)
        free(*text);
    free(texts->items);
}

/* `*text` is from malloc, or NULL. */
static void append_part(char **text, const char *more, size_t length)
{
    OWNED *old = *text;

    *text = text_of("%s%.*s", old ? old : "", (int)length, more);
}

static void append(char **text, const char *more)
{
    append_part(text, more, strlen(more));
}

static void append_entry(char **list, const char *sign, const char *entry)
{
    if (*list)
        append(list, ",");
    append(list, sign);
    append(list, entry);
}

/* Where the parameters start. Earlier ones are those of a function that this one is local to. */
static const char *end_of_name(const char *name)
{
    const char *end = NULL, *at = name;

    for (; *at; at += tare_glob_piece_length(name, at)) {
        if (*at == ':')
            end = NULL;
        else if (*at == '(' && !end)
            end = at;
    }
    return end ? end : at;
}

/* Appends a glob that matches the text. It has no backslash, which would not reach other nodes;
 * see forward.c. */
static void append_literal(char **glob, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        size_t step = tare_printable_length(text);
        if (!step || strchr("\\;", *text)) {
            append(glob, "*");
            step = 1;
        } else if (strchr("*?[", *text)) {
            char escaped[] = {'[', *text, ']', '\0'};
            append(glob, escaped);
        } else {
            append_part(glob, text, step);
        }
        text += step;
    }
}

/* Whether it is short enough, and stays one entry between others in a list. */
static bool is_one_glob(const char *glob)
{
    OWNED *list = text_of("*,!%s,!other", glob);
    struct function_glob second = {.text = list, .length = 1};

    return strlen(glob) <= ENTRY_LENGTH_MAX && tare_filter_next(list, &second) &&
           second.length == strlen(glob);
}

static char *exact_glob(const char *name)
{
    char *glob = text_of("%s", "");

    append_literal(&glob, name, strlen(name));
    if (is_one_glob(glob))
        return glob;
    for (char *at = glob; *at; at++)
        if (*at == ',' || *at == ' ')
            *at = '?';
    return glob;
}

/* From "T ns::Vec<T>::at<U>(U)" it makes "* ns::*", "* ns::Vec<*>::*" and "* ns::Vec<*>::at<*>". */
static text_list globs_for(const char *name)
{
    const char *start = tare_name_after_type(name), *end = end_of_name(start);
    char *glob = text_of("%s", start > name ? "* " : "");
    text_list globs = {0};

    for (const char *at = start, *next; at < end && strlen(glob) < ENTRY_LENGTH_MAX; at = next) {
        next = at + tare_glob_piece_length(name, at);
        while ((*next & 0xc0) == 0x80) /* the rest of a UTF-8 character */
            next++;
        bool is_bracketed = next - at > 2 && strchr("<({", *at);
        if (is_bracketed && strncmp(at, "(anonymous ", strlen("(anonymous ")) != 0) {
            char any_contents[] = {*at, '*', next[-1], '\0'};
            append(&glob, any_contents);
        } else {
            append_literal(&glob, at, next - at);
        }
        if (at > start && at[-1] == ':' && *at == ':')
            *PUSH(&globs) = text_of("%s*", glob);
    }
    /* A name without its parameters ends at its first parenthesis. */
    if (*end && memchr(name, '(', end - name))
        append(&glob, "(*");
    *PUSH(&globs) = glob;
    return globs;
}

/* What a list is being made from. Each array has an item for each of the functions. */
struct exclusion_state {
    const struct traced_function *functions;
    size_t count;
    bool *is_excluded;
    char **exceptions; /* for --functions: the glob that would bring it back */
};

static struct exclusion_state state_start(const struct function_costs *costs)
{
    size_t count = costs->functions.count;

    return (struct exclusion_state){.functions = costs->functions.items,
                                    .count = count,
                                    .is_excluded = NEW(bool, count),
                                    .exceptions = NEW(char *, count)};
}

static void state_finish(struct exclusion_state *state, struct exclusion_list *exclusions)
{
    for (size_t i = 0; i < state->count; i++) {
        const struct traced_function *function = &state->functions[i];
        if (function->rating == FUNCTION_TOO_HOT && state->is_excluded[i])
            exclusions->calls += function->calls;
        else if (function->rating == FUNCTION_TOO_HOT && !exclusions->missing)
            exclusions->missing = function->name;
        free(state->exceptions[i]);
    }
    free(state->is_excluded);
    free(state->exceptions);
}

static bool is_still_hot(const struct exclusion_state *state, size_t i)
{
    return state->functions[i].rating == FUNCTION_TOO_HOT && !state->is_excluded[i];
}

/* A short glob also brings back overloads, which may be hot, or be left out by the user's list. */
static const char *exception_for(struct exclusion_state *state, size_t index, bool exactly)
{
    const char *name = state->functions[index].name;

    if (state->exceptions[index])
        return state->exceptions[index];
    text_list globs = globs_for(name);
    const char *own = globs.items[globs.count - 1];

    exactly |= !is_one_glob(own) || !tare_filter_matches(own, name);
    for (size_t i = 0; !exactly && i < state->count; i++)
        exactly = state->functions[i].rating == FUNCTION_TOO_HOT &&
                  tare_filter_matches(own, state->functions[i].name);
    state->exceptions[index] = exactly ? exact_glob(name) : text_of("%s", own);
    texts_free(&globs);
    return state->exceptions[index];
}

/* The bytes that a glob and its exceptions add to the list, for each hot function that it leaves
 * out. INFINITY if those are fewer than `least`, or if the exceptions do not fit. */
static double bytes_per_function(struct exclusion_state *state, const char *glob, size_t least,
                                 bool exactly)
{
    size_t hot = 0, excepted = 0, length = strlen(",!") + strlen(glob);

    for (size_t i = 0; i < state->count; i++)
        if (is_still_hot(state, i) && tare_filter_matches(glob, state->functions[i].name))
            hot++;
    if (hot < least)
        return INFINITY;
    for (size_t i = 0; i < state->count; i++) {
        if (state->functions[i].rating != FUNCTION_KEEP || state->is_excluded[i] ||
            !tare_filter_matches(glob, state->functions[i].name))
            continue;
        excepted++;
        if (excepted > ENTRIES_MAX)
            return INFINITY;
        const char *exception = exception_for(state, i, exactly);
        if (!is_one_glob(exception))
            return INFINITY;
        length += strlen(",") + strlen(exception);
    }
    return (double)length / (double)hot;
}

/* Of the globs that match `name`, adds the one that keeps the list shortest. */
static void exclude_by_glob(struct exclusion_state *state, const char *name, bool exactly,
                            char **list)
{
    text_list globs = globs_for(name);
    size_t scopes = globs.count - 1;
    const char *best = NULL;
    double lowest = INFINITY;

    *PUSH(&globs) = exact_glob(name);
    for (size_t i = 0; i < globs.count; i++) {
        const char *glob = globs.items[i];
        if (!is_one_glob(glob) || !tare_filter_matches(glob, name))
            continue;
        size_t least = i < scopes && !is_of_standard_library(name) ? SCOPE_LEAST : 1;
        double bytes = bytes_per_function(state, glob, least, exactly);
        if (bytes < lowest) {
            lowest = bytes;
            best = glob;
        }
    }
    for (size_t i = 0; best && i < state->count; i++)
        state->is_excluded[i] |= tare_filter_matches(best, state->functions[i].name);
    if (best)
        append_entry(list, "!", best);
    texts_free(&globs);
}

/* Spaces become commas, since what a space means depends on whether the list has any. With `*`,
 * an exception does not turn a list of exclusions into one of the only functions to keep. */
static char *restate(const char *given)
{
    char *list = NULL;
    bool includes = false;

    for (struct function_glob glob = {0}; tare_filter_next(given, &glob);)
        includes |= !glob.excludes;
    if (!includes)
        append_entry(&list, "*", "");
    for (struct function_glob glob = {0}; tare_filter_next(given, &glob);) {
        size_t sign_length = glob.excludes ? strlen("!") : 0;
        const char *start = glob.text - sign_length;
        bool after_break = start > given && strchr(";\t\n", start[-1]); /* no bracket spans one */
        if (list)
            append(&list, after_break ? ";" : ",");
        append_part(&list, start, sign_length + glob.length);
    }
    return list;
}

struct exclusion_list exclusions_for_filter(const struct function_costs *costs, const char *given)
{
    struct exclusion_state state = state_start(costs);
    struct exclusion_list exclusions = {.list = restate(given ? given : "")};

    for (size_t i = 0, entries = 0; i < state.count && entries < ENTRIES_MAX; i++) {
        if (is_still_hot(&state, i)) {
            exclude_by_glob(&state, state.functions[i].name, given != NULL, &exclusions.list);
            entries++;
        }
    }
    for (size_t i = 0; i < state.count; i++) {
        if (state.functions[i].rating == FUNCTION_KEEP && state.is_excluded[i]) {
            assert(state.exceptions[i]); /* bytes_per_function has made it */
            append_entry(&exclusions.list, "", state.exceptions[i]);
        }
    }
    state_finish(&state, &exclusions);
    return exclusions;
}

/* The name of a function as GCC has it, but for its spelling of what is in brackets. */
static char *gcc_name_of(const char *name)
{
    const char *start = tare_name_after_type(name), *module = strstr(start, "_MOD_");
    size_t length = end_of_name(start) - start;

    if (strstr(name, "+0x")) /* an address, for want of symbols */
        length = 0;
    if (start[length])
        return text_of("%.*s", (int)length, start);
    /* C or Fortran, as in "relax.part.0", "relax_" and "__grid_MOD_relax". */
    if (module && strncmp(start, "__", 2) == 0)
        start = module + strlen("_MOD_");
    length = strcspn(start, ".");
    if (length > 1 && start[length - 1] == '_')
        length--;
    return text_of("%.*s", (int)length, start);
}

/* Parts of a name that GCC spells as the demangler does. From "ns::Vec<long>::at<int>" it makes
 * "ns::", "ns::Vec<" and ">::at<". All but the last are for several functions. */
static text_list words_for(const char *name)
{
    const char *start = name, *end = name + strlen(name);
    text_list words = {0};

    for (const char *at = name, *next; at < end; at = next) {
        next = at + tare_glob_piece_length(name, at);
        const char *later_scope = strstr(next, "::");
        bool opens = strchr("<({[", *at);
        bool ends_scope =
            *at == '<' ? later_scope != NULL : at > name && strncmp(at - 1, "::", 2) == 0;
        if (start == name && ends_scope)
            *PUSH(&words) = text_of("%.*s", (int)(at + 1 - name), name);
        /* The last word lies between brackets, since GCC spells their contents otherwise. */
        if (tare_starts_with_word(at, "operator") && *next == ' ')
            end = next[1] == '<' ? next : next + 1; /* a template's arguments follow, or a type */
        else if (opens && later_scope)
            start = *at == '<' ? next - 1 : later_scope;
        else if (opens)
            end = *at == '<' ? at + 1 : at;
    }
    /* As "Grid::d" for dx, dy and dz, where some of Grid is worth keeping. */
    if (start == name && words.count) {
        size_t scope = strlen(words.items[words.count - 1]);
        *PUSH(&words) = text_of("%.*s", (int)scope + 1, name);
    }
    *PUSH(&words) = text_of("%.*s", start < end ? (int)(end - start) : 0, start);
    return words;
}

/* GCC's list has no exceptions, so a word must not be in the name of anything to keep. */
static bool suits_gcc(const struct exclusion_state *state, const text_list *names, const char *word,
                      size_t least)
{
    OWNED *printable = text_of("%s", word);
    size_t hot = 0;

    for (size_t i = 0; i < state->count; i++) {
        if (!strstr(names->items[i], word))
            continue;
        if (state->functions[i].rating == FUNCTION_KEEP)
            return false;
        if (is_still_hot(state, i))
            hot++;
    }
    tare_make_printable(printable);
    return hot >= least && *word && strlen(word) <= ENTRY_LENGTH_MAX &&
           strcmp(printable, word) == 0;
}

static void exclude_by_word(struct exclusion_state *state, const text_list *names, const char *name,
                            text_list *chosen)
{
    text_list words = words_for(name);

    for (size_t i = 0; i < words.count; i++) {
        if (!suits_gcc(state, names, words.items[i], i + 1 < words.count ? SCOPE_LEAST : 1))
            continue;
        for (size_t j = 0; j < state->count; j++)
            state->is_excluded[j] |= strstr(names->items[j], words.items[i]) != NULL;
        *PUSH(chosen) = text_of("%s", words.items[i]);
        break;
    }
    texts_free(&words);
}

/* "Grid::x" makes "Grid::xd" needless. */
static char *join_words(const text_list *words)
{
    char *list = NULL;

    EACH (word, words) {
        bool is_needed = true;
        EACH (other, words)
            is_needed &= other == word || !strstr(*word, *other);
        if (!is_needed)
            continue;
        if (list)
            append(&list, ",");
        for (const char *at = *word; *at; at++) {
            if (*at == ',')
                append(&list, "\\");
            append_part(&list, at, 1);
        }
    }
    return list;
}

struct exclusion_list exclusions_for_gcc(const struct function_costs *costs)
{
    struct exclusion_state state = state_start(costs);
    text_list names = {0}, words = {0};

    for (size_t i = 0; i < state.count; i++) {
        const char *name = state.functions[i].name;
        *PUSH(&names) = gcc_name_of(name);
        state.is_excluded[i] = is_of_standard_library(name);
    }
    for (size_t i = 0, entries = 0; i < names.count && entries < ENTRIES_MAX; i++) {
        if (is_still_hot(&state, i)) {
            exclude_by_word(&state, &names, names.items[i], &words);
            entries++;
        }
    }
    struct exclusion_list exclusions = {.list = join_words(&words)};
    state_finish(&state, &exclusions);
    texts_free(&names);
    texts_free(&words);
    return exclusions;
}
