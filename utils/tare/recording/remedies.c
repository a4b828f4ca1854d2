#include "remedies.h"

#include <math.h>
#include <string.h>

#include "analysis/memory.h"
#include "base/globs.h"
#include "base/printable.h"
#include "symbols/filter.h"

enum {
    TURNS_MAX = 64,  /* hot functions that get an entry of their own; this also bounds the work */
    ENTRY_MAX = 200, /* bytes */
    SCOPE_LEAST = 3  /* hot functions that justify leaving out a whole class or namespace */
};

typedef ARRAY(char *) text_list;

static void texts_free(text_list *texts)
{
    EACH (text, texts)
        free(*text);
    free(texts->items);
}

/* `*text` may be NULL. */
static void append(char **text, const char *before, const char *more, size_t length)
{
    OWNED *old = *text;

    *text = text_of("%s%s%.*s", old ? old : "", before, (int)length, more);
}

static void append_entry(char **list, const char *sign, const char *entry)
{
    append(list, *list ? "," : "", sign, strlen(sign));
    append(list, "", entry, strlen(entry));
}

/* Where the parameters start. Earlier ones are those of a function that this one is local to. */
static const char *end_of_name(const char *name)
{
    const char *end = NULL, *at = name;

    for (; *at; at += tare_glob_unit(name, at))
        if (*at == ':' || (*at == '(' && !end))
            end = *at == '(' ? at : NULL;
    return end ? end : at;
}

/* So that it matches itself. A backslash would not reach other nodes; see forward.c. */
static void append_literal(char **glob, const char *text, size_t length)
{
    for (const char *end = text + length; text < end; text += length) {
        length = tare_printable_length(text);
        if (!length || strchr("\\;", *text))
            append(glob, "*", "", 0), length = 1;
        else if (strchr("*?[", *text))
            append(glob, "[", (char[]){*text, ']'}, 2);
        else
            append(glob, "", text, length);
    }
}

static bool is_one_glob(const char *glob)
{
    OWNED *list = text_of("*,!%s,!other", glob);
    struct function_glob second = {.text = list, .length = 1};

    return strlen(glob) <= ENTRY_MAX && tare_filter_next(list, &second) &&
           second.length == strlen(glob);
}

static char *exact_glob(const char *name)
{
    char *glob = text_of("%s", "");

    append_literal(&glob, name, strlen(name));
    for (char *at = is_one_glob(glob) ? NULL : glob; at && (at = strpbrk(at, ", "));)
        *at = '?';
    return glob;
}

/* From "T ns::Vec<T>::at<U>(U)" it makes "* ns::*", "* ns::Vec<*>::*" and "* ns::Vec<*>::at<*>". */
static text_list globs_for(const char *name)
{
    const char *start = tare_name_after_type(name), *end = end_of_name(start);
    char *glob = text_of("%s", start > name ? "* " : "");
    text_list globs = {0};

    for (const char *at = start, *next; at < end && strlen(glob) < ENTRY_MAX; at = next) {
        next = at + tare_glob_unit(name, at);
        while ((*next & 0xc0) == 0x80)
            next++;
        if (next - at > 2 && strchr("<({", *at) && strncmp(at, "(anonymous ", 11) != 0)
            append(&glob, "", (char[]){*at, '*', next[-1]}, 3);
        else
            append_literal(&glob, at, next - at);
        if (at > start && at[-1] == ':' && *at == ':')
            *PUSH(&globs) = text_of("%s*", glob);
    }
    /* A name without its parameters ends at its first parenthesis. */
    if (*end && memchr(name, '(', end - name))
        append(&glob, "(*", "", 0);
    *PUSH(&globs) = glob;
    return globs;
}

/* What a list is being made from. Each array has an item for each of the burden's functions. */
struct choice {
    const struct traced_function *functions;
    size_t count;
    bool *is_out;
    char **exceptions; /* for --functions: the glob that would bring it back */
};

static struct choice choice_start(const struct burden *burden)
{
    size_t count = burden->functions.count;

    return (struct choice){burden->functions.items, count, NEW(bool, count), NEW(char *, count)};
}

static void choice_finish(struct choice *choice, struct remedy *remedy)
{
    for (size_t i = 0; i < choice->count; i++) {
        const struct traced_function *function = &choice->functions[i];
        if (function->verdict == VERDICT_TOO_HOT && choice->is_out[i])
            remedy->calls += function->calls;
        else if (function->verdict == VERDICT_TOO_HOT && !remedy->missing)
            remedy->missing = function->name;
        free(choice->exceptions[i]);
    }
    free(choice->is_out);
    free(choice->exceptions);
}

static bool is_hot_and_in(const struct choice *choice, size_t i)
{
    return choice->functions[i].verdict == VERDICT_TOO_HOT && !choice->is_out[i];
}

/* A short glob also brings back overloads, which may be hot, or be left out by the user's list. */
static const char *exception_for(struct choice *choice, size_t index, bool exactly)
{
    const char *name = choice->functions[index].name;

    if (choice->exceptions[index])
        return choice->exceptions[index];
    text_list globs = globs_for(name);
    const char *own = globs.items[globs.count - 1];

    exactly |= !is_one_glob(own) || !tare_filter_matches(own, name);
    for (size_t i = 0; !exactly && i < choice->count; i++)
        exactly = choice->functions[i].verdict == VERDICT_TOO_HOT &&
                  tare_filter_matches(own, choice->functions[i].name);
    choice->exceptions[index] = exactly ? exact_glob(name) : text_of("%s", own);
    texts_free(&globs);
    return choice->exceptions[index];
}

/* The bytes that a glob and its exceptions add to the list, for each hot function that it takes. */
static double price_of(struct choice *choice, const char *glob, size_t least, bool exactly)
{
    size_t hot = 0, excepted = 0, length = strlen(glob) + 2;

    for (size_t i = 0; i < choice->count; i++)
        hot += is_hot_and_in(choice, i) && tare_filter_matches(glob, choice->functions[i].name);
    for (size_t i = 0; hot >= least && i < choice->count; i++) {
        if (choice->functions[i].verdict != VERDICT_KEEP || choice->is_out[i] ||
            !tare_filter_matches(glob, choice->functions[i].name))
            continue;
        if (++excepted > TURNS_MAX || !is_one_glob(exception_for(choice, i, exactly)))
            return INFINITY;
        length += strlen(choice->exceptions[i]) + 1;
    }
    return hot >= least ? (double)length / (double)hot : INFINITY;
}

static void exclude_by_glob(struct choice *choice, const char *name, bool exactly, char **list)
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
        double price = price_of(choice, glob, least, exactly);
        if (price < lowest)
            lowest = price, best = glob;
    }
    for (size_t i = 0; best && i < choice->count; i++)
        choice->is_out[i] |= tare_filter_matches(best, choice->functions[i].name);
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
        const char *start = glob.text - glob.excludes;
        bool after_break = start > given && strchr(";\t\n", start[-1]); /* no bracket spans one */
        append(&list, !list ? "" : after_break ? ";" : ",", start, glob.excludes + glob.length);
    }
    return list;
}

struct remedy remedy_filter(const struct burden *burden, const char *given)
{
    struct choice choice = choice_start(burden);
    struct remedy remedy = {.list = restate(given ? given : "")};

    for (size_t i = 0, turns = 0; i < choice.count && turns < TURNS_MAX; i++) {
        if (is_hot_and_in(&choice, i)) {
            exclude_by_glob(&choice, choice.functions[i].name, given, &remedy.list);
            turns++;
        }
    }
    for (size_t i = 0; i < choice.count; i++)
        if (choice.functions[i].verdict == VERDICT_KEEP && choice.is_out[i])
            append_entry(&remedy.list, "", choice.exceptions[i]);
    choice_finish(&choice, &remedy);
    return remedy;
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
    start = module && strncmp(start, "__", 2) == 0 ? module + strlen("_MOD_") : start;
    length = strcspn(start, ".");
    return text_of("%.*s", (int)(length - (length > 1 && start[length - 1] == '_')), start);
}

/* Parts of a name that GCC spells as the demangler does. From "ns::Vec<long>::at<int>" it makes
 * "ns::", "ns::Vec<" and ">::at<". All but the last are for several functions. */
static text_list words_for(const char *name)
{
    const char *start = name, *end = name + strlen(name);
    text_list words = {0};

    for (const char *at = name, *next; at < end; at = next) {
        next = at + tare_glob_unit(name, at);
        bool in_scope = strstr(next, "::"), opens = strchr("<({[", *at);
        if (start == name && (*at == '<' ? in_scope : at > name && strncmp(at - 1, "::", 2) == 0))
            *PUSH(&words) = text_of("%.*s", (int)(at + 1 - name), name);
        if (tare_starts_with_word(at, "operator") && *next == ' ')
            end = next + (next[1] != '<'); /* a type follows, or a template's arguments */
        else if (opens && in_scope)
            start = *at == '<' ? next - 1 : strstr(next, "::");
        else if (opens)
            end = at + (*at == '<');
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
static bool suits_gcc(const struct choice *choice, const text_list *names, const char *word,
                      size_t least)
{
    OWNED *printable = text_of("%s", word);
    size_t hot = 0;

    for (size_t i = 0; i < choice->count; i++) {
        if (!strstr(names->items[i], word))
            continue;
        if (choice->functions[i].verdict == VERDICT_KEEP)
            return false;
        hot += is_hot_and_in(choice, i);
    }
    tare_make_printable(printable);
    return hot >= least && *word && strlen(word) <= ENTRY_MAX && strcmp(printable, word) == 0;
}

static void exclude_by_word(struct choice *choice, const text_list *names, const char *name,
                            text_list *chosen)
{
    text_list words = words_for(name);

    for (size_t i = 0; i < words.count; i++) {
        if (!suits_gcc(choice, names, words.items[i], i + 1 < words.count ? SCOPE_LEAST : 1))
            continue;
        for (size_t j = 0; j < choice->count; j++)
            choice->is_out[j] |= strstr(names->items[j], words.items[i]) != NULL;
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
        if (is_needed && list)
            append(&list, ",", "", 0);
        for (const char *at = *word; is_needed && *at; at++)
            append(&list, *at == ',' ? "\\" : "", at, 1);
    }
    return list;
}

struct remedy remedy_gcc(const struct burden *burden)
{
    struct choice choice = choice_start(burden);
    text_list names = {0}, words = {0};

    for (size_t i = 0; i < choice.count; i++) {
        const char *name = choice.functions[i].name;
        *PUSH(&names) = gcc_name_of(name);
        choice.is_out[i] = is_of_standard_library(name);
    }
    for (size_t i = 0, turns = 0; i < names.count && turns < TURNS_MAX; i++) {
        if (is_hot_and_in(&choice, i)) {
            exclude_by_word(&choice, &names, names.items[i], &words);
            turns++;
        }
    }
    struct remedy remedy = {.list = join_words(&words)};
    choice_finish(&choice, &remedy);
    texts_free(&names);
    texts_free(&words);
    return remedy;
}
