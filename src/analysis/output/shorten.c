#include "analysis/output/shorten.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/memory.h"

#define ELLIPSIS "..."

enum {
    ELLIPSIS_WIDTH = sizeof ELLIPSIS - 1,
    HEAD_MIN = 8 /* characters that a cut leaves at the start */
};

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

int text_width(const char *text)
{
    int width = 0;

    for (; *text; text++)
        if (!continues_character(*text))
            width++;
    return width;
}

static const char *after_characters(const char *text, int count)
{
    for (; *text && (count > 0 || continues_character(*text)); text++)
        if (!continues_character(*text))
            count--;
    return text;
}

/* Puts ELLIPSIS in the place of the bytes before `end`, if that makes the text shorter. Returns
 * where `end` then is. */
static char *leave_out(char *start, char *end)
{
    if (end - start <= ELLIPSIS_WIDTH)
        return end;
    char *rest = mempcpy(start, ELLIPSIS, ELLIPSIS_WIDTH);
    return memmove(rest, end, strlen(end) + 1);
}

/* In "operator<<" and "operator->", the signs are no brackets. */
static char *after_token(char *text)
{
    if (strncmp(text, "operator", strlen("operator")) != 0)
        return text + 1;
    text += strlen("operator");
    return text + strspn(text, "<>=-");
}

/* Unless the text fits, it empties each outermost pair of brackets, from the left. */
static void empty_brackets(char *text, int width, char opening, char closing)
{
    char *inside = NULL;
    int depth = 0;

    if (text_width(text) <= width)
        return;
    for (char *next = text; *next; next = after_token(next)) {
        if (*next == opening) {
            if (depth == 0)
                inside = next + 1;
            depth++;
        } else if (*next == closing && depth > 0) {
            depth--;
            if (depth == 0)
                next = leave_out(inside, next);
        }
    }
}

/* Keeps the last qualifier, which is usually the class. */
static void drop_namespaces(char *text, int width)
{
    char *first = strstr(text, "::"), *start = first;

    while (start && start > text && start[-1] != ' ')
        start--;
    while (first && text_width(text) > width) {
        char *second = strstr(first + 2, "::");
        if (!second || memchr(first, ' ', second - first))
            return;
        first = strstr(leave_out(start, first + 2), "::");
    }
}

/* " grid.cc:41" or " solver+0x1a2b" at the end of a name, or NULL. */
static const char *trailing_place(const char *text)
{
    const char *word = strrchr(text, ' '), *colon = strrchr(text, ':');

    if (!word)
        return NULL;
    bool has_line = colon && colon > word && isdigit((unsigned char)colon[1]);
    return has_line || strstr(word, "+0x") ? word : NULL;
}

/* Leaves out the middle. The end that stays is the place if there is one, and else a third. */
static char *cut(const char *text, int width)
{
    const char *place = trailing_place(text);
    int room = MAX(width - ELLIPSIS_WIDTH, 0);
    int tail = place ? MIN(text_width(place), MAX(room - HEAD_MIN, room / 2)) : room / 3;

    return text_of("%.*s" ELLIPSIS "%s", (int)(after_characters(text, room - tail) - text), text,
                   after_characters(text, text_width(text) - tail));
}

char *text_shortened(const char *text, int width)
{
    OWNED *shorter = text_of("%s", text);

    empty_brackets(shorter, width, '(', ')');
    empty_brackets(shorter, width, '<', '>');
    drop_namespaces(shorter, width);
    return text_width(shorter) <= width ? text_of("%s", shorter) : cut(shorter, width);
}
