#include "support/traces.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/names.h"

struct test_thread {
    struct tare_stream stream;
    struct tare_tallies tallies;
};

struct test_process {
    struct tare_file file;
    struct tare_names names;
    ARRAY(struct test_thread *) threads;
};

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

static __attribute__((noreturn)) void give_up(const char *what)
{
    fprintf(stderr, "cannot write a test trace: %s\n", what);
    abort();
}

struct test_process *test_process_open(const char *folder, struct trace_header header)
{
    static int pids = 1000;
    struct test_process *process = calloc(1, sizeof *process);

    REQUIRE(process);
    mkdir(folder, 0755);
    if (!header.pid)
        header.pid = pids++;
    if (!header.ranks)
        header.rank = -1;
    if (!header.host[0])
        strcpy(header.host, "node");
    if (!header.latest[0].ticks)
        header.latest[0] = (struct trace_anchor){header.first.ticks + 1, header.first.ns + 1};
    header.flags |= FILE_MAPPED;
    REQUIRE(tare_file_create(&process->file, folder, &header, 0) == 0);
    return process;
}

void test_process_close(struct test_process *process, uint64_t end)
{
    for (size_t i = 0; i < process->threads.count; i++) {
        struct test_thread *thread = process->threads.items[i];
        if (thread) {
            tare_tallies_close(&thread->tallies, &process->file);
            tare_stream_close(&thread->stream);
            free(thread);
        }
    }
    process->file.header->end_ticks = end;
    REQUIRE(tare_file_close(&process->file) == 0);
    tare_names_free(&process->names);
    free(process->threads.items);
    free(process);
}

uint32_t test_define(struct test_process *process, const char *name, enum trace_kind kind,
                     unsigned flags, const char *unit)
{
    size_t known = process->names.texts.count;
    int number = tare_names_add(&process->names, name);
    struct trace_definition definition = {number + 1, kind, flags};

    REQUIRE(number >= 0);
    if ((size_t)number == known)
        REQUIRE(tare_file_define(&process->file, definition, name, unit) == 0);
    return definition.name;
}

uint32_t test_name(struct test_process *process, const char *name)
{
    return test_define(process, name, KIND_USER, 0, "");
}

struct tare_file *test_file(struct test_process *process)
{
    return &process->file;
}

struct tare_stream *test_stream(struct test_process *process, unsigned thread)
{
    REQUIRE(ARRAY_EXTEND(&process->threads, thread + 1) == 0);
    struct test_thread **slot = &process->threads.items[thread];

    if (!*slot) {
        *slot = calloc(1, sizeof **slot);
        REQUIRE(*slot);
        tare_stream_open(&(*slot)->stream, &process->file, 100 + thread,
                         process->file.header->first.ticks);
    }
    return &(*slot)->stream;
}

void test_tally(struct test_process *process, unsigned thread, const char *name, uint64_t calls,
                uint64_t total, uint64_t self)
{
    struct tare_stream *stream = test_stream(process, thread);
    struct trace_tally *tally = tare_tallies_add(&process->threads.items[thread]->tallies, stream,
                                                 TALLY_REGION, test_name(process, name), 0);

    REQUIRE(tally);
    tally->calls = calls;
    tally->total_ticks = total;
    tally->self_ticks = self;
    process->file.header->flags |= FILE_THINNED;
}

#define IS(word) (strcmp(verb, word) == 0)
#define PUT(type, flags, ...)                                                                      \
    tare_stream_put(stream, time, type, flags, &(__VA_ARGS__), sizeof(__VA_ARGS__))

static void put_event(struct test_process *process, struct tare_stream *stream, const char *text)
{
    char verb[16], first[256] = "", second[64] = "";
    uint64_t time;
    unsigned status = 0;

    if (sscanf(text, "%" SCNu64 " %15s %255s %63s %u", &time, verb, first, second, &status) < 2)
        give_up(text);
    uint64_t number = strtoull(first, NULL, 0), other = strtoull(second, NULL, 0);
    if (IS("begin")) {
        tare_stream_begin(stream, time, test_name(process, first));
    } else if (IS("end")) {
        tare_stream_end(stream, time, number);
    } else if (IS("span-begin") || IS("span-end")) {
        struct trace_span span = {test_name(process, first), other};
        PUT(IS("span-end") ? TRACE_SPAN_END : TRACE_SPAN_BEGIN, 0, span);
    } else if (IS("mark")) {
        uint32_t name = test_name(process, first);
        PUT(TRACE_MARK, 0, name);
    } else if (IS("value")) {
        struct trace_value value = {test_name(process, first), strtod(second, NULL)};
        PUT(TRACE_VALUE, 0, value);
    } else if (IS("sample")) {
        struct trace_sample sample = {test_define(process, first, KIND_COUNTER, 0, ""), other};
        PUT(TRACE_SAMPLE, status, sample);
    } else if (IS("stall")) {
        PUT(TRACE_STALL, 0, number);
    } else if (IS("cost")) {
        PUT(TRACE_COST, 0, (struct trace_cost){number, other, status});
    } else if (IS("thread")) {
        tare_stream_put(stream, time, TRACE_THREAD, 0, first, strlen(first) + 1);
    } else if (IS("paused") || IS("exit")) {
        tare_stream_put(stream, time, IS("exit") ? TRACE_THREAD_END : TRACE_PAUSED, 0, "", 0);
    } else if (IS("drop") && stream->chunk.memory) {
        stream->chunk.memory->dropped = number;
        stream->chunk.memory->dropped_until = time;
    } else {
        give_up(text);
    }
}

void test_events(struct test_process *process, unsigned thread, const char *format, ...)
{
    char *script, *rest;
    va_list arguments;

    va_start(arguments, format);
    REQUIRE(vasprintf(&script, format, arguments) >= 0);
    va_end(arguments);
    for (char *text = strtok_r(script, ";", &rest); text; text = strtok_r(NULL, ";", &rest))
        put_event(process, test_stream(process, thread), text);
    free(script);
}
