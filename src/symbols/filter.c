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
struct word {
    const char *glob, *text;
    size_t length;
};

static struct word word_at(const char *glob, const char *text)
{
    return (struct word){glob, text, tare_glob_span(glob, text, SEPARATORS)};
}

/* Empty unless just one space lies between them. */
static struct word word_after(struct word word)
{
    const char *end = word.text + word.length;

    return word_at(word.glob, end + (word.length && *end == ' '));
}

static bool starts_with(struct word word, const char *text)
{
    return strncmp(word.text, text, strlen(text)) == 0;
}

static bool ends_with(struct word word, const char *text)
{
    size_t length = strlen(text);

    return word.length >= length && memcmp(word.text + word.length - length, text, length) == 0;
}

static bool holds(struct word word, const char *text)
{
    return memmem(word.text, word.length, text, strlen(text));
}

static bool is_of_cxx(struct word word)
{
    return holds(word, "::") || holds(word, "<") || holds(word, "(");
}

/* The length of the keyword that it starts with, or 0. */
static size_t keyword_of(struct word word, const char *const *keywords)
{
    for (; *keywords; keywords++)
        if (tare_starts_with_word(word.text, *keywords))
            return strlen(*keywords);
    return 0;
}

static size_t type_of(struct word word)
{
    return keyword_of(word, (const char *const[]){"void", "bool", "char", "wchar_t", "char8_t",
                                                  "char16_t", "char32_t", "short", "int", "long",
                                                  "signed", "unsigned", "float", "double",
                                                  "__int128", "auto", "decltype", NULL});
}

static size_t qualifier_of(struct word word)
{
    return keyword_of(word, (const char *const[]){"const", "volatile", "restrict", "noexcept",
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
static bool is_template(struct word word)
{
    for (const char *at = word.text, *end; !strchr(SEPARATORS "*?", *at); at = end) {
        end = at + tare_glob_unit(word.glob, at);
        if ((*at == '<' && *end == '(') || end - word.glob >= GLOB_LENGTH_MAX)
            return true;
        end += *end == ' ' && tare_starts_with_word(at, "operator");
    }
    return false;
}

/* As in "operator< <int>", "f() &&", "decltype (x)", "f() [clone .cold]" and "int (&f()) [3]". */
static bool starts_no_name(struct word word)
{
    return strchr("<&", *word.text) || starts_with(word, "[clone ") ||
           (*word.text == '(' && !starts_with(word, "(anon")) ||
           (*word.text == '[' && strspn(word.text, "[0123456789]") == word.length);
}

/* In 'main const*', it is a glob for "construct" and the like. In C++, "restrict" is no keyword. */
static bool is_qualifier(struct word before, struct word word)
{
    size_t length = qualifier_of(word);
    struct word next = word_after(word);

    if (length && starts_with(word, "restrict"))
        return ends_with(before, ")") || qualifier_of(before) ||
               (ends_with(before, "*") && (qualifier_of(next) || is_template(next)));
    return length && (word.text[length] != '*' || ends_with(before, ")") || holds(word, "(") ||
                      qualifier_of(next) || is_template(next));
}

/* As in "operator new" and "Grid::operator Mesh()". In '*operator main' it is no keyword. */
static bool names_operator(struct word before, struct word word)
{
    if (ends_with(before, "::operator") &&
        (*word.text == '*' || holds(word, "(") || qualifier_of(word_after(word))))
        return true;
    return ends_with(before, "operator\"\"") ||
           (ends_with(before, "operator") &&
            (type_of(word) || keyword_of(word, (const char *const[]){"new", "delete", NULL})));
}

static bool is_leading_exclusion(const char *list, struct word word)
{
    const char *first = list + strspn(list, SEPARATORS);

    return *first == '!' && word.text == first + 1 && word.length == 1 && *word.text == '*';
}

/* Whether the space between them belongs to a name. */
static bool are_joined(const char *list, struct word before, struct word word)
{
    if (!word.length || *word.text == '!' || is_leading_exclusion(list, before))
        return false;
    if (type_of(before) == before.length || starts_no_name(word) || is_qualifier(before, word) ||
        names_operator(before, word))
        return true;
    /* A lone * is any type in '*,!* std::*', and a glob by itself in '* std::*'. */
    if (before.length == 1 && *before.text == '*')
        return strchr(list, ',') && is_of_cxx(word);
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
    start += glob->excludes;

    struct word word = word_at(start, start + preamble_length(start));
    for (struct word next; are_joined(list, word, next = word_after(word));)
        word = next;
    glob->text = start;
    glob->length = word.text + word.length - start;
    return true;
}

const char *tare_name_after_type(const char *name)
{
    const char *start = name;

    for (struct word word = word_at(name, name); word.length; word = word_after(word)) {
        if (!qualifier_of(word) && !starts_no_name(word))
            start = word.text;
        if (ends_with(word, "::operator") || ends_with(word, "operator\"\"") ||
            tare_starts_with_word(word.text, "operator"))
            break;
    }
    return start;
}

static const char *copy_of(char copy[GLOB_LENGTH_MAX + 1], const char *text, size_t length)
{
    *(char *)mempcpy(copy, text, MIN(length, GLOB_LENGTH_MAX)) = '\0';
    return copy;
}

bool tare_filter_matches(const char *glob, const char *name)
{
    char bare[GLOB_LENGTH_MAX + 1];

    /* Or '* std::*' would also match "solve(int, std::string)". */
    if (strncmp(glob, "* ", 2) == 0 && is_of_cxx(word_at(glob, glob + 2))) {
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
