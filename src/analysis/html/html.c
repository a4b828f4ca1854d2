/* The page is page.html, page.css, each part of the data, and the modules of script/. */
#include "analysis/html/html.h"

#include <assert.h>
#include <sys/param.h>
#include <zlib.h>

#include "analysis/html/facts.h"
#include "analysis/html/files.h"
#include "analysis/open.h"

enum {
    DATA_BYTES_MAX = 7300000,     /* which makes a page of under 10 MB, in base 64 */
    TIMELINE_BYTES_MIN = 3000000, /* however large the tables are */

    /* Calls matter most, so they may be this many times as large as another part. */
    CALLS_PREFERENCE = 8
};

/* The parts of the data, each compressed by itself. Those of the timeline come first. */
enum page_part {
    CALLS,
    CRITICAL_PATH,
    OPERATIONS,
    SPANS,
    SERIES,
    TABLES,
    FACTS, /* after the tables, whose notices it has */
    PAGE_PARTS
};

struct part_bytes {
    char *items;
    size_t count;
};

static void write_part(enum page_part part, const struct report *report, struct timeline *timeline,
                       FILE *out)
{
    switch (part) {
    case CALLS:
        thread_boxes_write(&timeline->calls, out);
        break;
    case CRITICAL_PATH:
        thread_boxes_write(&timeline->critical_path, out);
        break;
    case OPERATIONS:
        intervals_write_operations(&timeline->operations, out);
        break;
    case SPANS:
        intervals_write_spans(&timeline->spans, out);
        break;
    case SERIES:
        series_write(&timeline->series, out);
        break;
    case TABLES:
        write_tables(report, out);
        break;
    default:
        write_facts(report, timeline, kept_log(), out);
        break;
    }
}

static bool reduce_part(enum page_part part, struct timeline *timeline)
{
    switch (part) {
    case CALLS:
        return thread_boxes_reduce(&timeline->calls);
    case CRITICAL_PATH:
        return thread_boxes_reduce(&timeline->critical_path);
    case OPERATIONS:
        return intervals_reduce(&timeline->operations);
    case SPANS:
        return intervals_reduce(&timeline->spans);
    default:
        assert(part == SERIES);
        return series_reduce(&timeline->series);
    }
}

static struct part_bytes compressed_part(enum page_part part, const struct report *report,
                                         struct timeline *timeline)
{
    struct part_bytes plain;
    FILE *out = must(open_memstream(&plain.items, &plain.count));

    write_part(part, report, timeline, out);
    bool has_failed = ferror(out);
    if (fclose(out) != 0 || has_failed)
        out_of_memory();
    uLongf size = compressBound(plain.count);
    char *items = NEW(char, size);
    if (compress((Bytef *)items, &size, (const Bytef *)plain.items, plain.count) != Z_OK)
        out_of_memory();
    free(plain.items);
    return (struct part_bytes){items, size};
}

static enum page_part part_to_reduce(const struct part_bytes *parts)
{
    enum page_part largest = CRITICAL_PATH;

    for (enum page_part part = largest; part < TABLES; part++)
        if (parts[part].count > parts[largest].count)
            largest = part;
    return parts[CALLS].count / CALLS_PREFERENCE > parts[largest].count ? CALLS : largest;
}

static bool is_too_large(const struct part_bytes *parts)
{
    size_t timeline = 0;

    for (enum page_part part = 0; part < TABLES; part++)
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
    for (const struct script_module *module = page_modules; module->name; module++) {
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
    struct part_bytes parts[PAGE_PARTS];

    for (enum page_part part = 0; part < PAGE_PARTS; part++)
        parts[part] = compressed_part(part, report, timeline);
    while (is_too_large(parts)) {
        enum page_part part = part_to_reduce(parts);
        if (!reduce_part(part, timeline))
            break;
        free(parts[part].items);
        parts[part] = compressed_part(part, report, timeline);
    }
    fprintf(out, "%s<style>\n%s</style>\n", page_html, page_css);
    for (enum page_part part = 0; part < PAGE_PARTS; part++) {
        fprintf(out, "<script type=\"text/plain\" id=\"%s-data\">", names[part]);
        put_base64(parts[part].items, parts[part].count, out);
        fputs("</script>\n", out);
        free(parts[part].items);
    }
    put_modules(out);
}
