/* Reads any bytes as a trace, checks what reader.h promises of it, and analyses it.
 *
 * Traces are mostly zeros, on which a fuzzer would waste its time. So an input is a list of blocks
 * without their trailing zeros, between separators. A block that has the magic starts a new file.
 */
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/compensate/trace.h"
#include "analysis/export/export.h"
#include "analysis/html/facts.h"
#include "analysis/output/destination.h"
#include "analysis/report/report.h"
#include "base/log.h"
#include "format/code_file.h"

#define SEPARATOR "\n--\n"

enum {
    FILES_MAX = 4
};

static int lines_logged;

static void count_line(const char *line, size_t length)
{
    assert(memchr(line, '\n', length) == line + length - 1);
    lines_logged++;
}

static const char *file_path(int number)
{
    static char path[32];

    snprintf(path, sizeof path, "trace/%d" TRACE_SUFFIX, number);
    return path;
}

/* A file of samples is found by its name. */
static void rename_samples(void)
{
    static char path[256];
    struct trace_header header;

    unlink(path);
    if (!trace_peek(file_path(1), &header) || !(header.flags & FILE_CODE) ||
        memchr(header.host, '/', sizeof header.host))
        return;
    snprintf(path, sizeof path, "trace/%.119s.%d" CODE_SUFFIX, header.host, header.pid);
    rename(file_path(1), path);
}

static void write_files(const uint8_t *data, size_t size)
{
    int files = 0, fd = -1;
    off_t offset = 0;

    for (int i = 0; i < FILES_MAX; i++)
        unlink(file_path(i));
    while (size) {
        const uint8_t *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
        size_t length = end ? (size_t)(end - data) : size;
        if (fd < 0 || (files < FILES_MAX && length >= 8 && memcmp(data, TRACE_MAGIC, 8) == 0)) {
            if (fd >= 0)
                close(fd);
            fd = open(file_path(files++), O_WRONLY | O_CREAT, 0644);
            offset = 0;
        }
        ssize_t written = pwrite(fd, data, length, offset);
        assert(written == (ssize_t)length);
        if (!end)
            break;
        offset += roundup(MAX(length, 1), TRACE_BLOCK);
        int error = ftruncate(fd, offset);
        assert(!error);
        data = end + strlen(SEPARATOR);
        size -= length + strlen(SEPARATOR);
    }
    if (fd >= 0)
        close(fd);
}

static void check_event(const struct trace *trace, const struct trace_event *event, uint32_t *depth)
{
    const struct trace_thread *thread = &trace->threads.items[event->thread];

    assert(thread->start <= event->time && event->time <= thread->end);
    if (event->type <= TRACE_SAMPLE)
        assert(event->name < trace->names.count);
    if (event->type == TRACE_END) {
        assert(*depth > 0 && thread->start <= event->begin && event->begin <= event->time);
        --*depth;
    }
    assert(event->depth == *depth);
    if (event->type == TRACE_STALL || event->type == TRACE_GAP)
        assert(event->duration >= 0);
    *depth += event->type == TRACE_BEGIN;
}

static int check_events(struct trace *trace)
{
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    uint32_t *depths = calloc(trace->threads.count + 1, sizeof *depths);
    struct trace_event event;
    int result;

    assert(cursor && depths);
    for (int64_t last = 0; (result = trace_next(cursor, &event)) > 0; last = event.time) {
        assert(last <= event.time && event.time <= trace->end);
        check_event(trace, &event, &depths[event.thread]);
    }
    for (size_t i = 0; !result && i < trace->threads.count; i++)
        assert(depths[i] == 0);
    free(depths);
    trace_cursor_close(cursor);
    return result;
}

static void follow(void)
{
    struct trace *trace;
    struct trace_event event;

    if (trace_follow("trace", &trace))
        return;
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        struct trace_cursor *cursor = trace_read_thread(trace, i, ALL_TYPES);
        for (int round = 0, result = 0; round < 2 && !result; round++) {
            while ((result = trace_next(cursor, &event)) > 0)
                continue;
            if (!result)
                result = trace_refresh(trace);
        }
        trace_cursor_close(cursor);
    }
    trace_close(trace);
}

static void write_page_data(struct trace *trace, FILE *out)
{
    struct report report = {.trace = trace, .views = ~0u};
    struct timeline timeline = {0};

    if (!timeline_read(&timeline, &report)) {
        write_tables(&report, out);
        write_facts(&report, &timeline, "", out);
        thread_boxes_reduce(&timeline.calls);
        thread_boxes_write(&timeline.calls, out);
        thread_boxes_write(&timeline.critical_path, out);
        series_reduce(&timeline.series);
        series_write(&timeline.series, out);
        intervals_write_operations(&timeline.operations, out);
        intervals_write_spans(&timeline.spans, out);
    }
    timeline_free(&timeline);
    report_free(&report);
}

/* One analysis for each input, which its size picks. */
static void analyse(struct trace *trace, size_t choice)
{
    struct report report = {.trace = trace, .views = choice % 7 ? ~0u : VIEW_DEFAULT};
    struct export export = {.trace = trace,
                            .format = choice % 2 ? &paje_format : &folded_format,
                            .filter = {.to = INT64_MAX, .min_duration = choice % 3}};
    struct table_writer writer = {.out = fopen("/dev/null", "w")};
    struct trace *compensated = NULL;
    struct compensation_outcome outcome;

    if (choice % 5 < 1) {
        if (!report_read(&report))
            report_print(&report, &writer);
        report_free(&report);
    } else if (choice % 5 < 2) {
        write_page_data(trace, writer.out);
    } else if (choice % 5 < 3) {
        export_trace(&export, "/dev/null");
    } else if (!mkdir("out", 0755)) {
        if (!compensate_trace(trace, "out", choice % 2, &outcome, &(struct estimate){0}) &&
            !trace_open("out", &compensated))
            check_events(compensated);
        trace_close(compensated);
        remove_tree("out");
    }
    fclose(writer.out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trace *trace;

    tare_log_redirect(count_line);
    write_files(data, size);
    rename_samples();
    lines_logged = 0;
    int error = trace_open("trace", &trace);
    if (!error)
        error = check_events(trace);
    assert(!lines_logged && (!error || *trace_error()));
    if (!error) {
        trace_give_notices(trace, tare_log);
        analyse(trace, size);
    }
    trace_close(trace);
    follow();
    return 0;
}
