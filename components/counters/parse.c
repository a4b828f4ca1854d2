#include "counters/parse.h"

#include <errno.h>

bool parse_fits(const struct counter *counter, const char *text, int base)
{
    errno = 0;
    if (counter->gauge)
        strtoll(text, NULL, base);
    else
        strtoull(text, NULL, base);
    return !errno;
}

bool parse_word(const struct counter *counter, const char *text, uint64_t *number)
{
    const char *end = parse_number(counter, text, number);

    return end && (!*end || strchr(SPACE, *end));
}

static bool is_unit(const char *text)
{
    unsigned char first = text[strspn(text, " \t")], lower = first | 0x20;

    /* With no space before it, "3f" and "1e5" are numbers of another kind. */
    if (*text != ' ' && *text != '\t' && strchr("abcdefx", lower))
        return false;
    return (lower >= 'a' && lower <= 'z') || first == '%' || first >= 0x80;
}

bool parse_annotated(const struct counter *counter, const char *text, uint64_t *number)
{
    const char *end = parse_number(counter, text, number);

    if (!end || parse_is_end(end))
        return end;
    bool time = end[0] == '@' && end[1] >= '0' && end[1] <= '9';
    return (time || is_unit(end)) && parse_is_end(strchrnul(end, '\n'));
}
