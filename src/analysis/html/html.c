/* The page is page.html, page.css, each part of the data, and the modules of script/. */
#include "analysis/html/html.h"

#include <sys/param.h>
#include <zlib.h>

#include "analysis/html/facts.h"
#include "analysis/html/files.h"
#include "analysis/open.h"

enum {
    DATA_BYTES_MAX = 7300000,    /* which makes a page of under 10 MB, in base 64 */
    TIMELINE_BYTES_MIN = 3000000 /* however large the tables are */
};

/* Those of the timeline come first. */
enum part {
    CALLS,
    CRITICAL_PATH,
    OPERATIONS,
    SPANS,
    SERIES,
    TABLES,
    FACTS, /* after the tables, whose notices it has */
    PAGE_PARTS
};

struct bytes {
    char *items;
    size_t count;
};

static void write_part(enum part part, const struct report *report, struct timeline *timeline,
                       FILE *out)
{
    switch (part) {
    case CALLS:
        return tracks_write(&timeline->calls, out);
    case CRITICAL_PATH:
        return tracks_write(&timeline->critical_path, out);
    case OPERATIONS:
        return intervals_write_operations(&timeline->operations, out);
    case SPANS:
        return intervals_write_spans(&timeline->spans, out);
    case SERIES:
        return series_write(&timeline->series, out);
    case TABLES:
        return write_tables(report, out);
    default:
        return write_facts(report, timeline, kept_log(), out);
    }
}

static bool reduce_part(enum part part, struct timeline *timeline)
{
    if (part == CALLS || part == CRITICAL_PATH)
        return tracks_reduce(part == CALLS ? &timeline->calls : &timeline->critical_path);
    if (part == SERIES)
        return series_reduce(&timeline->series);
    return intervals_reduce(part == SPANS ? &timeline->spans : &timeline->operations);
}

static struct bytes compressed_part(enum part part, const struct report *report,
                                    struct timeline *timeline)
{
    struct bytes plain;
    FILE *out = must(open_memstream(&plain.items, &plain.count));

    write_part(part, report, timeline, out);
    if (ferror(out) | fclose(out))
        out_of_memory();
    uLongf size = compressBound(plain.count);
    char *items = NEW(char, size);
    if (compress((Bytef *)items, &size, (const Bytef *)plain.items, plain.count) != Z_OK)
        out_of_memory();
    free(plain.items);
    return (struct bytes){items, size};
}

/* Single calls matter most, so they may be several times as large as another part. */
static enum part part_to_reduce(const struct bytes *parts)
{
    enum part largest = CRITICAL_PATH;

    for (enum part part = largest; part < TABLES; part++)
        largest = parts[part].count > parts[largest].count ? part : largest;
    return parts[CALLS].count / 8 > parts[largest].count ? CALLS : largest;
}

static bool is_too_large(const struct bytes *parts)
{
    size_t timeline = 0;

    for (enum part part = 0; part < TABLES; part++)
        timeline += parts[part].count;
    return timeline > TIMELINE_BYTES_MIN &&
           timeline + parts[TABLES].count + parts[FACTS].count > DATA_BYTES_MAX;
}

static void put_base64(const char *bytes, size_t count, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t i = 0; i < count; i += 3) {
        size_t length = MIN(count - i, 3);
        uint32_t group = 0;
        for (size_t k = 0; k < length; k++)
            group |= (uint32_t)(unsigned char)bytes[i + k] << (16 - 8 * k);
        for (size_t k = 0; k < 4; k++)
            putc_unlocked(k <= length ? digits[group >> (18 - 6 * k) & 63] : '=', out);
    }
}

/* A module can be imported only from a URL. */
static void put_modules(FILE *out)
{
    fputs("<script type=\"importmap\">{\"imports\": {", out);
    for (const struct module *module = page_modules; module->name; module++) {
        fprintf(out, "%s\n\"%s\": \"data:text/javascript;base64,",
                module == page_modules ? "" : ",", module->name);
        put_base64(module->text, strlen(module->text), out);
        fputc('"', out);
    }
    fputs("}}</script>\n<script type=\"module\">import \"main\";</script>\n", out);
}

void html_write(const struct report *report, struct timeline *timeline, FILE *out)
{
    static const char *const names[PAGE_PARTS] = {"calls",  "path",   "operations", "spans",
                                                  "series", "tables", "facts"};
    struct bytes parts[PAGE_PARTS];

    for (enum part part = 0; part < PAGE_PARTS; part++)
        parts[part] = compressed_part(part, report, timeline);
    while (is_too_large(parts)) {
        enum part part = part_to_reduce(parts);
        if (!reduce_part(part, timeline))
            break;
        free(parts[part].items);
        parts[part] = compressed_part(part, report, timeline);
    }
    fprintf(out, "%s<style>\n%s</style>\n", page_html, page_css);
    for (enum part part = 0; part < PAGE_PARTS; part++) {
        fprintf(out, "<script type=\"text/plain\" id=\"%s-data\">", names[part]);
        put_base64(parts[part].items, parts[part].count, out);
        fputs("</script>\n", out);
        free(parts[part].items);
    }
    put_modules(out);
}
