#include "format/code.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void code_format(char unit[TRACE_TEXT_MAX + 1], const struct code *code)
{
    int length = sprintf(unit, "%" PRIx64 " %" PRIx64, code->stamp, code->caller);

    for (size_t i = 0; i < code->depth; i++)
        length += sprintf(unit + length, "%c%" PRIx64, i ? ',' : ' ', code->addresses[i]);
    snprintf(unit + length, TRACE_TEXT_MAX + 1 - length, " %s", code->path);
}

bool tare_code_parse(struct code *code, const char *unit)
{
    char *rest;

    *code = (struct code){.stamp = strtoull(unit, &rest, 16)};
    code->caller = strtoull(rest, &rest, 16);
    while (code->depth < CODE_DEPTH_MAX && *rest == (code->depth ? ',' : ' '))
        code->addresses[code->depth++] = strtoull(rest + 1, &rest, 16);
    code->path = rest + 1;
    return *rest == ' ' && code->depth;
}

static const char *take_field(char **rest)
{
    const char *field = strsep(rest, "\t");

    return field && *field ? field : NULL;
}

struct code_place code_place_split(char *text)
{
    struct code_place place = {.function = take_field(&text)};

    place.inlined = take_field(&text);
    place.file = take_field(&text);
    place.line = text ? (int)strtol(text, NULL, 10) : 0;
    return place;
}

struct code_caller code_caller_split(char *text)
{
    struct code_caller caller = {0};
    char *first = strchr(text, ' '), *tab = strchr(text, '\t');
    char *last = tab ? tab : strrchr(text, ' ');

    if (!first)
        return caller;
    if (first + 1 < last)
        caller.function = first + 1;
    *last++ = '\0';

    char *colon = strrchr(last, ':');
    bool ends_in_line = colon && colon[1 + strspn(colon + 1, "0123456789")] == '\0';
    if (!ends_in_line) {
        caller.address = last;
        return caller;
    }
    *colon = '\0';
    caller.file = last;
    caller.line = (int)strtol(colon + 1, NULL, 10);
    return caller;
}
