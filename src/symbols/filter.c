/* Most of this decides whether a space parts two globs, or lies inside one C++ name. The list is
 * cut into words, and two words are joined if they could follow each other in a demangled name. */
#include "symbols/filter.h"

#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/globs.h"
#include "format/format.h"

#define SEPARATORS ",; \t\r\n"

_Static_assert((int)GLOB_LENGTH_MAX == TRACE_TEXT_MAX,
               "a name that was cut is known by its length");

/* A part of a glob, up to a separator. */
struct glob_word {
    const char *glob; /* where the glob starts */
    const char *text;
    size_t length;
};

static struct glob_word word_at(const char *glob, const char *text)
{
    return (struct glob_word){
        .glob = glob, .text = text, .length = tare_glob_span(glob, text, SEPARATORS)};
}

/* The next word; empty unless just one space lies before it. */
static struct glob_word word_after(struct glob_word word)
{
    const char *end = word.text + word.length;

    if (word.length && *end == ' ')
        end++;
    return word_at(word.glob, end);
}

static bool starts_with(struct glob_word word, const char *text)
{
    return strncmp(word.text, text, strlen(text)) == 0;
}

static bool ends_with(struct glob_word word, const char *text)
{
    size_t length = strlen(text);

    return word.length >= length && memcmp(word.text + word.length - length, text, length) == 0;
}

static bool contains(struct glob_word word, const char *text)
{
    return memmem(word.text, word.length, text, strlen(text)) != NULL;
}

static bool looks_like_cxx(struct glob_word word)
{
    return contains(word, "::") || contains(word, "<") || contains(word, "(");
}

/* The length of the keyword that it starts with, or 0. */
static size_t keyword_length(struct glob_word word, const char *const *keywords)
{
    for (; *keywords; keywords++)
        if (tare_starts_with_word(word.text, *keywords))
            return strlen(*keywords);
    return 0;
}

static size_t type_length(struct glob_word word)
{
    return keyword_length(
        word, (const char *const[]){"void", "bool", "char", "wchar_t", "char8_t", "char16_t",
                                    "char32_t", "short", "int", "long", "signed", "unsigned",
                                    "float", "double", "__int128", "auto", "decltype", NULL});
}

static size_t qualifier_length(struct glob_word word)
{
    return keyword_length(word, (const char *const[]){"const", "volatile", "restrict", "noexcept",
                                                      "_Complex", "__vector", NULL});
}

/* What the demangler puts before the name of a function that the compiler has made. */
static size_t preamble_length(const char *glob)
{
    static const char *const preambles[] = {"non-virtual thunk to ",      "virtual thunk to ",
                                            "covariant return thunk to ", "TLS init function for ",
                                            "TLS wrapper function for ",  "transaction clone for "};

    for (size_t i = 0; i < COUNT_OF(preambles); i++)
        if (strncmp(glob, preambles[i], strlen(preambles[i])) == 0)
            return strlen(preambles[i]);
    return 0;
}

/* As "max<int>(int, int)". Only the name of such a function starts with a return type. */
static bool is_template(struct glob_word word)
{
    for (const char *at = word.text, *end; !strchr(SEPARATORS "*?", *at); at = end) {
        end = at + tare_glob_piece_length(word.glob, at);
        if ((*at == '<' && *end == '(') || end - word.glob >= GLOB_LENGTH_MAX)
            return true;
        if (*end == ' ' && tare_starts_with_word(at, "operator"))
            end++;
    }
    return false;
}

/* As in "operator< <int>", "f() &&", "decltype (x)", "f() [clone .cold]" and "int (&f()) [3]". */
static bool cannot_start_name(struct glob_word word)
{
    return strchr("<&", *word.text) || starts_with(word, "[clone ") ||
           (*word.text == '(' && !starts_with(word, "(anon")) ||
           (*word.text == '[' && strspn(word.text, "[0123456789]") == word.length);
}

/* Whether the word qualifies what is before it. In 'main const*' it does not: there it is a glob
 * for "construct" and the like. "restrict" needs more evidence, since it is no keyword of C++. */
static bool is_qualifier(struct glob_word before, struct glob_word word)
{
    size_t length = qualifier_length(word);

    if (!length)
        return false;
    struct glob_word next = word_after(word);
    bool name_goes_on = qualifier_length(next) || is_template(next);
    if (starts_with(word, "restrict"))
        return ends_with(before, ")") || qualifier_length(before) ||
               (ends_with(before, "*") && name_goes_on);
    return word.text[length] != '*' || ends_with(before, ")") || contains(word, "(") ||
           name_goes_on;
}

/* As in "operator new" and "Grid::operator Mesh()". In '*operator main' it is no keyword. */
static bool names_operator(struct glob_word before, struct glob_word word)
{
    if (ends_with(before, "::operator") &&
        (*word.text == '*' || contains(word, "(") || qualifier_length(word_after(word))))
        return true;
    return ends_with(before, "operator\"\"") ||
           (ends_with(before, "operator") &&
            (type_length(word) ||
             keyword_length(word, (const char *const[]){"new", "delete", NULL})));
}

/* Whether the word is the * of a list that starts with '!*'. */
static bool is_leading_exclusion(const char *list, struct glob_word word)
{
    const char *first = list + strspn(list, SEPARATORS);

    return *first == '!' && word.text == first + 1 && word.length == 1 && *word.text == '*';
}

/* Whether the space between them belongs to a name. */
static bool are_joined(const char *list, struct glob_word before, struct glob_word word)
{
    if (!word.length || *word.text == '!' || is_leading_exclusion(list, before))
        return false;
    if (type_length(before) == before.length || cannot_start_name(word) ||
        is_qualifier(before, word) || names_operator(before, word))
        return true;
    /* A lone * is any type in '*,!* std::*', and a glob by itself in '* std::*'. */
    if (before.length == 1 && *before.text == '*')
        return strchr(list, ',') && looks_like_cxx(word);
    /* A return type may be a pointer to a member: "Mesh Grid::* find<int>(int)". */
    return is_template(word) || (ends_with(word, "::*") && is_template(word_after(word)));
}

bool tare_filter_next(const char *list, struct function_glob *glob)
{
    const char *start = glob->text ? glob->text + glob->length : list;

    start += strspn(start, SEPARATORS);
    if (!*start)
        return false;
    glob->excludes = *start == '!';
    if (glob->excludes)
        start++;

    struct glob_word word = word_at(start, start + preamble_length(start));
    while (are_joined(list, word, word_after(word)))
        word = word_after(word);
    glob->text = start;
    glob->length = word.text + word.length - start;
    return true;
}

const char *tare_name_after_type(const char *name)
{
    const char *start = name;

    for (struct glob_word word = word_at(name, name); word.length; word = word_after(word)) {
        if (!qualifier_length(word) && !cannot_start_name(word))
            start = word.text;
        if (ends_with(word, "::operator") || ends_with(word, "operator\"\"") ||
            tare_starts_with_word(word.text, "operator"))
            break;
    }
    return start;
}

static const char *copy_of(char copy[GLOB_LENGTH_MAX + 1], const char *text, size_t length)
{
    size_t kept = MIN(length, GLOB_LENGTH_MAX);

    memcpy(copy, text, kept);
    copy[kept] = '\0';
    return copy;
}

bool tare_filter_matches(const char *glob, const char *name)
{
    char bare[GLOB_LENGTH_MAX + 1];

    /* A leading "* " stands only for a return type. Otherwise '* std::*' would also match
     * "solve(int, std::string)". */
    if (strncmp(glob, "* ", 2) == 0 && looks_like_cxx(word_at(glob, glob + 2))) {
        const char *rest = tare_name_after_type(name);
        if (rest == name)
            return false;
        glob += 2;
        name = rest;
    }
    return tare_glob_matches(glob, name) ||
           tare_glob_matches(glob, copy_of(bare, name, strcspn(name, "(")));
}

bool tare_filter_wants(const char *list, const char *name)
{
    char text[GLOB_LENGTH_MAX + 1];
    bool wanted = false, matched = false, includes = false;

    for (struct function_glob glob = {0}; tare_filter_next(list, &glob);) {
        includes |= !glob.excludes;
        if (tare_filter_matches(copy_of(text, glob.text, glob.length), name)) {
            matched = true;
            wanted = !glob.excludes;
        }
    }
    return matched ? wanted : !includes;
}
