#include "analysis/compensate/dump/fields.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

#define DECIMALS UINT64_C(1000000000000000)

int line_error(const char *path, uint32_t number, const char *format, ...)
{
    char cause[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    tare_log("%s, line %u: %s", path, number, cause);
    return -EINVAL;
}

int lines_next(struct lines *lines, char **line)
{
    enum {
        LINES_MAX = 1 << 29
    };
    char *text = lines->text;

    if (!fgets_unlocked(text, sizeof lines->text, lines->file))
        return ferror(lines->file)
                   ? line_error(lines->path, lines->number + 1, "%s", tare_error_text(errno))
                   : 0;
    size_t length = strlen(text);
    bool whole = (length && text[length - 1] == '\n') || feof(lines->file);
    while (length && (text[length - 1] == '\n' || text[length - 1] == '\r'))
        text[--length] = '\0';
    if (++lines->number > LINES_MAX)
        return line_error(lines->path, lines->number, "there are too many lines");
    if (memchr(text, '\r', length))
        return line_error(lines->path, lines->number,
                          "it holds a carriage return; save the file with LF or CRLF line ends");
    if (length > LINE_LIMIT)
        return line_error(lines->path, lines->number, "it is longer than %d bytes", LINE_LIMIT);
    if (!whole)
        return line_error(lines->path, lines->number,
                          "it holds a NUL byte; save the file as UTF-8 text");
    *line = text + (text[0] == '\xef' && strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    return 1;
}

/* Returns where the closing quote was. */
static char *unquote(char *field)
{
    char *from = field + 1 + strspn(field + 1, " ");

    for (; *from && (*from != '"' || *++from == '"'); from++)
        *field++ = *from;
    *field = '\0';
    return from;
}

static char separator_of(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    while (*at && *at != ',' && *at != ';' && *at != '\t' && *at != ' ')
        at++;
    while (*at == ' ')
        at++;
    return *at == ',' || *at == ';' || *at == '\t' ? *at : ' ';
}

int split_fields(char *line, char *fields[FIELDS_MAX])
{
    char *at = line;
    char separator = separator_of(line);
    int count = 0, filled = 0;

    while (*at == '\t')
        at++;
    for (bool more = true; more && count < FIELDS_MAX;) {
        while (*at == ' ')
            at++;
        char *field = fields[count++] = at;
        if (*at == '"')
            at = unquote(at);
        at = strchrnul(at, count < FIELDS_MAX ? separator : '\0');
        more = *at;
        char *end = at++;
        while (end > field && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = '\0';
        filled = *field ? count : filled;
    }
    return filled;
}

/* At once, in the lanes of one word. */
static bool take_eight_digits(const char *text, uint64_t *number)
{
    uint64_t lanes;

    memcpy(&lanes, text, sizeof lanes);
    lanes = le64toh(lanes) ^ 0x3030303030303030;
    if ((lanes | (lanes + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0)
        return false;
    lanes = (lanes * 10 + (lanes >> 8)) & 0x00ff00ff00ff00ff;
    lanes = (lanes * 100 + (lanes >> 16)) & 0x0000ffff0000ffff;
    *number = *number * 100000000 + (uint32_t)(lanes * 10000 + (lanes >> 32));
    return true;
}

bool parse_real(const char *text, double *value)
{
    static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                         1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                         1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L};
    const char *at = text, *point = NULL;
    uint64_t digits = 0;
    char *end;

    for (; (unsigned)(*at - '0') < 10; at++)
        digits = 10 * digits + (*at - '0');
    if (*at == '.')
        point = ++at;
    for (size_t left = point ? strlen(at) : 0; left >= 8 && take_eight_digits(at, &digits);
         left -= 8)
        at += 8;
    for (; (unsigned)(*at - '0') < 10; at++)
        digits = 10 * digits + (*at - '0');
    ptrdiff_t count = at - text - !!point;
    size_t decimals = point ? at - point : 0;
    if (!*at && count > 0 && count <= 19 && decimals < sizeof powers / sizeof *powers) {
        *value = (double)(digits / powers[decimals]);
        return true;
    }
    *value = strtod(text, &end);
    return end > text && !*end && fabs(*value) < 1e100;
}

bool parse_whole(const char *text, int64_t *value)
{
    double real;

    if (!parse_real(text, &real) || real < 0 || real > 0x1p53)
        return false;
    *value = (int64_t)real;
    return (double)*value == real;
}

char *put_whole(char *text, uint64_t value)
{
    char digits[20], *first = digits + sizeof digits;

    do
        *--first = '0' + value % 10;
    while (value /= 10);
    while (first < digits + sizeof digits)
        *text++ = *first++;
    return text;
}

/* Eight digits at once, in the lanes of one word. */
static uint64_t eight_digits(uint64_t value)
{
    uint64_t halves = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = halves * 10486 >> 20 & 0x7f0000007f;
    uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;

    return htole64((tens | (pairs - 10 * tens) << 8) + 0x3030303030303030);
}

/* Of a fraction in [0, 1), exactly. A tie rounds to even. */
static uint64_t decimals_of(double fraction)
{
    uint64_t bits;

    if (fraction < 1e-17)
        return 0;
    memcpy(&bits, &fraction, sizeof bits);
    int shift = 1075 - (int)(bits >> 52);
    unsigned __int128 scaled =
        (unsigned __int128)((bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52) * DECIMALS;
    return (scaled + ((unsigned __int128)1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
}

char *put_fixed(char *text, double value)
{
    if (!(value >= 0 && value < 1e15))
        return text + snprintf(text, FIXED_MAX, "%.15f", value);
    int64_t whole = (int64_t)value;
    uint64_t decimals = decimals_of(value - (double)whole);
    text = put_whole(text, whole + (decimals == DECIMALS));
    decimals = decimals == DECIMALS ? 0 : decimals;
    memcpy(text,
           (uint64_t[]){eight_digits(decimals / 100000000), eight_digits(decimals % 100000000)},
           16);
    *text = '.';
    return text + 16;
}
