/* The Common Trace Format 1.8: a metadata file, and one stream that is one packet. */
#include <errno.h>
#include <string.h>

#include "analysis/export/export.h"
#include "analysis/output/destination.h"
#include "analysis/output/text.h"

#define NAME "string name; "
#define MESSAGE "u64 message; i64 peer; i64 tag; u64 bytes;"

/* An event's id is the type of its item, or this. */
enum {
    REGION_COUNTER = ITEM_RECEIVE + 1
};

static const struct {
    const char *name, *fields;
} events[] = {
    [ITEM_BEGIN] = {"region_begin", NAME},
    [ITEM_END] = {"region_end", NAME "u64 duration_ns; u8 unfinished;"},
    [ITEM_SPAN_BEGIN] = {"span_begin", NAME "u64 id; u64 span;"},
    [ITEM_SPAN_END] = {"span_end", NAME "u64 id; u64 span; u64 duration_ns; u8 unfinished;"},
    [ITEM_MARK] = {"mark", NAME},
    [ITEM_VALUE] = {"value", NAME "f64 value;"},
    [ITEM_SAMPLE] = {"sample", NAME "i64 value;"},
    [ITEM_SEND] = {"send", MESSAGE},
    [ITEM_RECEIVE] = {"receive", MESSAGE},
    [REGION_COUNTER] = {"region_counter", NAME "string counter; i64 value; string status;"}};

static const char prologue[] =
    "/* CTF 1.8 */\n"
    "typealias integer { size = 8; align = 8; signed = false; } := u8;\n"
    "typealias integer { size = 32; align = 8; signed = true; } := i32;\n"
    "typealias integer { size = 64; align = 8; signed = true; } := i64;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
    "typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;\n"
    "trace { major = 1; minor = 8; byte_order = %s; };\n"
    "env { tracer_name = \"tare\"; };\n"
    "clock { name = timeline; freq = 1000000000; };\n"
    "typealias integer { size = 64; align = 8; map = clock.timeline.value; } := ns;\n"
    "stream {\n"
    "    event.header := struct { u8 id; ns timestamp; };\n"
    "    event.context := struct { i32 rank; i32 pid; i32 tid; };\n"
    "};\n";

static char *spell(const char *name)
{
    return text_printable(name, "");
}

static int start(struct export *export)
{
    OWNED *metadata = text_of("%s/metadata", export->folder);
    OWNED *stream = text_of("%s/events", export->folder);
    FILE *file = fopen(metadata, "we");

    if (!file)
        return cannot_write(metadata, errno);
    fprintf(file, prologue, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "le" : "be");
    for (size_t i = 0; i < COUNT_OF(events); i++)
        fprintf(file, "event { name = \"tare:%s\"; id = %zu; fields := struct { %s }; };\n",
                events[i].name, i, events[i].fields);
    int error = stream_finish(file, metadata);
    if (error)
        return error;
    export->out = fopen(stream, "we");
    return export->out ? 0 : cannot_write(stream, errno);
}

/* Writes its arguments as values of this type. */
#define PUT(type, ...) fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, export->out)

static void put_text(struct export *export, const char *text)
{
    fwrite(text, strlen(text) + 1, 1, export->out);
}

static void put_head(struct export *export, const struct item *item, unsigned id)
{
    uint32_t thread = item->type == ITEM_SPAN_END ? item->end_thread : item->thread;
    const struct trace_header *header = &process_of_thread(export->trace, thread)->header;

    PUT(uint8_t, id);
    PUT(int64_t, item->time);
    PUT(int32_t, header->rank, header->pid, export->trace->threads.items[thread].tid);
}

static void put_rises(struct export *export, const struct item *item)
{
    EACH (value, &item->counters) {
        if (!value->has_rise)
            continue;
        put_head(export, item, REGION_COUNTER);
        put_text(export, export->names[item->name]);
        put_text(export, export->counter_names[value->counter]);
        PUT(int64_t, value->rise);
        put_text(export, status_words(value->status).text);
    }
}

static void put(struct export *export, const struct item *item)
{
    if (item->type == ITEM_MPI)
        return;
    put_rises(export, item);
    put_head(export, item, item->type);
    if (is_of_mpi(item)) {
        PUT(uint64_t, item->arrow.message, item->arrow.peer, item->arrow.tag, item->arrow.bytes);
        return;
    }
    put_text(export, export->names[item->name]);
    if (is_of_span(item))
        PUT(uint64_t, item->id, item->serial);
    if (item->type == ITEM_END || item->type == ITEM_SPAN_END) {
        PUT(int64_t, item->time - item->begin);
        PUT(uint8_t, item->unfinished);
    }
    if (item->type == ITEM_VALUE)
        PUT(double, item->value);
    if (item->type == ITEM_SAMPLE)
        PUT(int64_t, item->value);
}

static int finish(struct export *export)
{
    return stream_finish(export->out, export->folder);
}

const struct format ctf_format = {.name = "ctf",
                                  .is_folder = true,
                                  .spell = spell,
                                  .start = start,
                                  .put = put,
                                  .finish = finish,
                                  .mpi = MESSAGES};
