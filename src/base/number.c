#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct number_unit {
    const char *name;
    uint64_t factor;
};

/* strtod would follow the locale of the program that we run in. */
static int parse_scaled(const char *text, const struct number_unit *units, uint64_t *result)
{
    static const char spaces[] = " \t\r\n";
    unsigned __int128 digits = 0, divisor = 1; /* the number is their quotient */
    bool seen_digit = false, seen_point = false;

    for (text += strspn(text, spaces); isdigit((unsigned char)*text) || *text == '.'; text++) {
        if (*text == '.') {
            if (seen_point)
                return -EINVAL;
            seen_point = true;
            continue;
        }
        seen_digit = true;
        digits = digits * 10 + (*text - '0');
        if (seen_point)
            divisor *= 10;
        if (digits > UINT64_MAX || divisor > UINT64_MAX)
            return -ERANGE;
    }
    text += strspn(text, spaces);
    size_t length = strcspn(text, spaces); /* of the unit */
    const char *rest = text + length + strspn(text + length, spaces);
    if (!seen_digit || *rest)
        return -EINVAL;

    for (; units->name; units++) {
        if (strlen(units->name) != length || strncasecmp(units->name, text, length) != 0)
            continue;
        if (units->factor == 1 && digits % divisor)
            return -EINVAL; /* the smallest unit has no parts */
        digits = digits * units->factor / divisor;
        if (digits > UINT64_MAX)
            return -ERANGE;
        *result = digits;
        return 0;
    }
    return -EINVAL;
}

int tare_parse_duration(const char *text, uint64_t default_ns, uint64_t *ns)
{
    const struct number_unit units[] = {
        {"", default_ns}, {"ns", 1},         {"us", 1000},         {"µs", 1000},
        {"ms", 1000000},  {"s", 1000000000}, {"min", 60000000000}, {"h", 3600000000000},
        {NULL, 0},
    };

    return parse_scaled(text, units, ns);
}

int tare_parse_size(const char *text, uint64_t *bytes)
{
    static const struct number_unit units[] = {
        {"", 1},
        {"b", 1},
        {"k", 1 << 10},
        {"kb", 1 << 10},
        {"kib", 1 << 10},
        {"m", 1 << 20},
        {"mb", 1 << 20},
        {"mib", 1 << 20},
        {"g", 1 << 30},
        {"gb", 1 << 30},
        {"gib", 1 << 30},
        {"t", 1ULL << 40},
        {"tb", 1ULL << 40},
        {"tib", 1ULL << 40},
        {NULL, 0},
    };

    return parse_scaled(text, units, bytes);
}

int tare_parse_percent(const char *text, uint64_t *fraction)
{
    static const struct number_unit units[] = {
        {"", TARE_HUNDRED_PERCENT / 100}, {"%", TARE_HUNDRED_PERCENT / 100}, {NULL, 0}};
    uint64_t parsed = 0;
    int error = parse_scaled(text, units, &parsed);

    if (error)
        return error;
    if (!parsed || parsed > TARE_HUNDRED_PERCENT)
        return -ERANGE;
    *fraction = parsed;
    return 0;
}

int tare_parse_count(const char *text, uint64_t *count)
{
    static const struct number_unit units[] = {{"", 1}, {NULL, 0}};

    return parse_scaled(text, units, count);
}

/* So that the rounded number has three digits. */
static int decimals_for(double magnitude)
{
    if (magnitude >= 99.95)
        return 0;
    return magnitude >= 9.995 ? 1 : 2;
}

static struct tare_text format_scaled(double value, double step, const char *const *units)
{
    struct tare_text result;
    double magnitude = value < 0 ? -value : value;
    int unit = 0;

    for (; magnitude >= 999.5 && units[unit + 1]; unit++) {
        magnitude /= step;
        value /= step;
    }
    bool whole = unit == 0 && magnitude < 100 && magnitude == (int)magnitude;
    int decimals = whole ? 0 : decimals_for(magnitude);
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit]);
    return result;
}

struct tare_text tare_format_duration(double ns)
{
    return format_scaled(ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct tare_text tare_format_size(double bytes)
{
    return format_scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}
