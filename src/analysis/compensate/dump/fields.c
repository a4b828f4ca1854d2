#include "analysis/compensate/dump/fields.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define REAL_MAX 1e100                      /* far from overflow in any sum */
#define WHOLE_MAX 0x1p53                    /* a double holds every whole number up to this */
#define DECIMALS UINT64_C(1000000000000000) /* 10 to the 15 decimals of put_fixed */
#define EIGHT_DIGITS 100000000

enum {
    LINES_MAX = 1 << 29, /* so that the numbers of points fit their fields */
    DIGITS_MAX = 19      /* that always fit into 64 bits */
};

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

int lines_next(struct text_reader *lines, char **line)
{
    char *text = lines->text;

    if (!fgets_unlocked(text, sizeof lines->text, lines->file)) {
        if (ferror(lines->file))
            return line_error(lines->path, lines->number + 1, "%s", tare_error_text(errno));
        return 0;
    }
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
    if (text[0] == BYTE_ORDER_MARK[0] &&
        strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    *line = text;
    return 1;
}

/* In place; two quotes stand for one. Returns what follows the closing quote. */
static char *unquote(char *field)
{
    char *from = field + 1 + strspn(field + 1, " ");

    while (*from) {
        if (*from == '"') {
            from++;
            if (*from != '"')
                break;
        }
        *field++ = *from++;
    }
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
        char *field = at;
        fields[count++] = field;
        if (*at == '"')
            at = unquote(at);
        at = strchrnul(at, count < FIELDS_MAX ? separator : '\0');
        more = *at;
        char *end = at++;
        while (end > field && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = '\0';
        if (*field)
            filled = count;
    }
    return filled;
}

/* Appends eight digits to `number` at once, unless one of the bytes is no digit. In one word, it
 * joins neighbouring digits to pairs, those to fours, and those to all eight. */
static bool take_eight_digits(const char *text, uint64_t *number)
{
    uint64_t word;

    memcpy(&word, text, sizeof word);
    word = le64toh(word) ^ 0x3030303030303030;
    if ((word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *number = *number * EIGHT_DIGITS + (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Plain decimals that fit an integer take one division. All other forms go to strtod. */
bool parse_real(const char *text, double *value)
{
    static const long double powers[DIGITS_MAX + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
        1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L};
    const char *at = text, *point = NULL;
    uint64_t digits = 0;
    char *end;

    for (; is_digit(*at); at++)
        digits = 10 * digits + (*at - '0');
    if (*at == '.') {
        at++;
        point = at;
        for (size_t left = strlen(at); left >= 8 && take_eight_digits(at, &digits); left -= 8)
            at += 8;
    }
    for (; is_digit(*at); at++)
        digits = 10 * digits + (*at - '0');
    ptrdiff_t count = point ? at - text - 1 : at - text;
    size_t decimals = point ? at - point : 0;
    if (!*at && count > 0 && count <= DIGITS_MAX && decimals <= DIGITS_MAX) {
        *value = (double)(digits / powers[decimals]);
        return true;
    }
    *value = strtod(text, &end);
    return end > text && !*end && fabs(*value) < REAL_MAX;
}

bool parse_whole(const char *text, int64_t *value)
{
    double real;

    if (!parse_real(text, &real) || real < 0 || real > WHOLE_MAX)
        return false;
    *value = (int64_t)real;
    return (double)*value == real;
}

char *put_whole(char *text, uint64_t value)
{
    char digits[DIGITS_MAX + 1];
    char *first = digits + sizeof digits;

    do {
        *--first = '0' + value % 10;
        value /= 10;
    } while (value);
    while (first < digits + sizeof digits)
        *text++ = *first++;
    return text;
}

/* The text of a number below EIGHT_DIGITS, in one word. It splits that into two halves, four pairs
 * and eight digits. Each product with its shift divides all the parts at once, by 100 or by 10. */
static uint64_t eight_digits(uint64_t value)
{
    uint64_t halves = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = halves * 10486 >> 20 & 0x7f0000007f;
    uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;

    return htole64((tens | (pairs - 10 * tens) << 8) + 0x3030303030303030);
}

/* A fraction in [0, 1) times DECIMALS, rounded exactly as printf does: a half goes to the even
 * neighbour. The fraction is mantissa / 2^shift. */
static uint64_t decimals_of(double fraction)
{
    enum {
        MANTISSA_BITS = 52,
        EXPONENT_BIAS = 1023
    };
    const uint64_t leading_one = UINT64_C(1) << MANTISSA_BITS;
    uint64_t bits;

    if (fraction < 1e-17) /* it rounds to 0, and its shift might not fit 128 bits */
        return 0;
    memcpy(&bits, &fraction, sizeof bits);
    uint64_t mantissa = (bits & (leading_one - 1)) | leading_one;
    int shift = EXPONENT_BIAS + MANTISSA_BITS - (int)(bits >> MANTISSA_BITS);
    unsigned __int128 scaled = (unsigned __int128)mantissa * DECIMALS;
    unsigned __int128 half = (unsigned __int128)1 << (shift - 1);
    uint64_t odd = scaled >> shift & 1;
    return (scaled + half - 1 + odd) >> shift;
}

char *put_fixed(char *text, double value)
{
    if (!(value >= 0 && value < (double)DECIMALS))
        return text + snprintf(text, FIXED_MAX, "%.15f", value);
    int64_t whole = (int64_t)value;
    uint64_t decimals = decimals_of(value - (double)whole);
    if (decimals == DECIMALS) {
        whole++;
        decimals = 0;
    }
    text = put_whole(text, whole);
    /* These are 16 digits. The first is always 0, and the point takes its place. */
    uint64_t digits[] = {eight_digits(decimals / EIGHT_DIGITS),
                         eight_digits(decimals % EIGHT_DIGITS)};
    memcpy(text, digits, sizeof digits);
    *text = '.';
    return text + sizeof digits;
}
