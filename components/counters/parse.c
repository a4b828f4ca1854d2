#include "counters/parse.h"

#include <errno.h>

const char *parse_number(const struct counter *counter, const char *text, uint64_t *number)
{
    char *end;

    if (*text <= ' ')
        text += strspn(text, WHITE_SPACE);
    /* strtoull would take "-1" for a huge count, and "N/A" for 0. */
    const char *digits = counter->gauge && *text == '-' ? text + 1 : text;
    if (*digits < '0' || *digits > '9')
        return NULL;
    int base = digits[1] == 'x' ? 16 : 10;
    errno = 0;
    *number = counter->gauge ? (uint64_t)strtoll(text, &end, base) : strtoull(text, &end, base);
    return errno ? NULL : end;
}

bool parse_is_end(const char *text)
{
    return (text[0] == '\n' && !text[1]) || !text[strspn(text, WHITE_SPACE)];
}

bool parse_reading(const struct counter *counter, const char *text, uint64_t *number)
{
    if (counter->parse)
        return counter->parse(counter, text, number);
    text = parse_number(counter, text, number);
    return text && parse_is_end(text);
}

bool parse_word(const struct counter *counter, const char *text, uint64_t *number)
{
    const char *end = parse_number(counter, text, number);

    return end && (!*end || strchr(WHITE_SPACE, *end));
}

/* Whether a unit starts here, just after a number. A byte past ASCII may begin a degree sign. */
static bool is_unit(const char *text)
{
    unsigned char first = text[strspn(text, " \t")];
    unsigned char lower = first | 0x20; /* of a letter; tolower is not for signal handlers */

    /* With no space before it, "3f" and "1e5" are numbers of another kind. */
    if (*text != ' ' && *text != '\t' && strchr("abcdefx", lower))
        return false;
    return (lower >= 'a' && lower <= 'z') || first == '%' || first >= 0x80;
}

bool parse_annotated(const struct counter *counter, const char *text, uint64_t *number)
{
    const char *end = parse_number(counter, text, number);

    if (!end)
        return false;
    if (parse_is_end(end))
        return true;
    bool is_time = end[0] == '@' && end[1] >= '0' && end[1] <= '9';
    return (is_time || is_unit(end)) && parse_is_end(strchrnul(end, '\n'));
}
