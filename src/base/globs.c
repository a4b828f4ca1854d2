#include "base/globs.h"

#include <fnmatch.h>
#include <string.h>

#include "base/array.h"

/* Not isalnum, which follows the program's locale. */
static bool is_in_identifier(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           (c & 0x80);
}

bool tare_starts_with_word(const char *at, const char *word)
{
    size_t length = strlen(word);

    return strncmp(at, word, length) == 0 && !is_in_identifier(at[length]);
}

/* The length of "operator" and its sign, or 0 if that is not at `at`. Such a sign is neither a
 * bracket nor a separator. */
static size_t operator_length(const char *glob, const char *at)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",  ">=",
                                        "->",  "()",  "[]",  "<",   ">",  "*",  "\"\""};
    size_t length = strlen("operator");

    if (!tare_starts_with_word(at, "operator") || (at > glob && is_in_identifier(at[-1])))
        return 0;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strncmp(at + length, signs[i], strlen(signs[i])) == 0)
            return length + strlen(signs[i]);
    /* A comma is the operator's sign only if its parameters or template arguments follow. */
    if (at[length] == ',' && (at[length + 1] == '(' || at[length + 1] == '<'))
        return length + 1;
    return length;
}

/* The length of a sign among a template's arguments that is no bracket, as the second `<` in
 * "enable_if<(N)<(3), void>"; or 0. */
static size_t sign_length(const char *at)
{
    static const char *const signs[] = {"->", "<<", "<=", ">="};

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strncmp(at, signs[i], 2) == 0 && at[2] != '=')
            return 2;
    if (strncmp(at - 1, ")>>(", 4) == 0)
        return 2;
    return strncmp(at - 1, ")<(", 3) == 0 ? 1 : 0;
}

/* As tare_glob_piece_length, but a bracket is one byte. */
static size_t token_length(const char *glob, const char *at)
{
    if (*at == '\\' && at[1])
        return 2;
    size_t length = *at == 'o' ? operator_length(glob, at) : 0;
    return length ? length : 1;
}

/* Whether `at` is a separator that no name can hold. The search for a closing bracket stops there,
 * so that a glob such as 'f(*' does not swallow the globs after it. */
static bool ends_brackets(const char *at)
{
    return strchr(";\t\r\n", *at) || strncmp(at, ",!", 2) == 0 ||
           (at[0] != ',' && strncmp(at + 1, " !", 2) == 0);
}

/* The length up to and with the closing bracket, or 0 if there is none. Inside other brackets, <
 * and > need not be pairs. */
static size_t brackets_length(const char *glob, const char *open)
{
    const char *at = open;
    int angles = 0, others = 0;

    do {
        /* A name that was cut at the greatest length has lost its closing brackets. */
        if (at - glob >= GLOB_LENGTH_MAX)
            return strchr(",; \t\r\n", *at) ? at - open : 0;
        if (ends_brackets(at))
            return 0;
        size_t sign = at > open && !others ? sign_length(at) : 0;
        if (strchr("([{", *at)) {
            others++;
        } else if (strchr(")]}", *at)) {
            if (!others)
                return 0;
            others--;
        } else if (!others && !sign) {
            if (*at == '<')
                angles++;
            else if (*at == '>')
                angles--;
        }
        at += sign ? sign : token_length(glob, at);
    } while (angles || others);
    /* Regions may be named "n<9" and "n>9". */
    return *open == '<' && is_in_identifier(*at) ? 0 : at - open;
}

size_t tare_glob_piece_length(const char *glob, const char *at)
{
    size_t length = *at && strchr("(<[{", *at) ? brackets_length(glob, at) : 0;

    return length ? length : token_length(glob, at);
}

size_t tare_glob_span(const char *glob, const char *at, const char *separators)
{
    const char *end = at;

    while (!strchr(separators, *end))
        end += tare_glob_piece_length(glob, end);
    return end - at;
}

bool tare_glob_matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}
