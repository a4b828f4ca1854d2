/* Tells the user what a trace lacks. Each kind of notice is one line, however many files it
 * concerns. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "format/reader/private.h"

static bool is_truncated(const struct trace_file *file)
{
    return !file->has_process || process_of(file)->truncated;
}

static bool is_unfinished(const struct trace_file *file)
{
    return file->has_process && trace_is_unfinished(process_of(file));
}

static bool may_lack_its_end(const struct trace_file *file)
{
    return is_unfinished(file) && !(process_of(file)->header.flags & FILE_MAPPED);
}

static bool was_paused(const struct trace_file *file)
{
    return file->has_process && trace_was_paused(process_of(file));
}

static bool is_thinned(const struct trace_file *file)
{
    return file->has_process && (process_of(file)->header.flags & FILE_THINNED);
}

static bool is_sampled(const struct trace_file *file)
{
    for (uint32_t id = 0; file->has_process && id < process_of(file)->samplings.count; id++)
        if (trace_scale_of(process_of(file), id).is_estimate)
            return true;
    return false;
}

/* Names the parallel region of which the samples have missed most. */
static void tell_missed_time(const struct trace *trace, trace_notice *notice)
{
    const char *name = NULL;
    double most = 0;

    for (size_t i = 0; i < trace->processes.count; i++) {
        const struct trace_process *process = &trace->processes.items[i];
        for (uint32_t id = 0; id < process->samplings.count; id++) {
            double missed = trace_missed_ns(process, id);
            if (missed > most) {
                most = missed;
                name = trace->names.items[file_name(process->file, id)].text;
            }
        }
    }
    if (name)
        notice("the samples have missed something long: about %s of the parallel region at%.100s "
               "are in no estimate; a larger budget may show it",
               tare_format_duration(most).text, name + strcspn(name, " "));
}

static void tell_switched_off(const struct trace *trace, trace_notice *notice)
{
    const char *first = NULL;
    size_t count = 0;

    for (size_t i = 0; i < trace->names.count; i++) {
        if (!(trace->names.items[i].flags & NAME_SWITCHED_OFF))
            continue;
        if (!count)
            first = trace->names.items[i].text;
        count++;
    }
    if (count)
        notice("to keep the budget, %zu short region%s switched off, such as \"%.100s\"; "
               "`tare report` lists them",
               count, count == 1 ? " was" : "s were", first);
}

static void tell_files(const struct reader *reader, bool (*concerns)(const struct trace_file *file),
                       const char *text, trace_notice *notice)
{
    const char *first = NULL;
    size_t count = 0;

    for (size_t i = 0; i < reader->files.count; i++) {
        if (!concerns(reader->files.items[i]))
            continue;
        if (!count)
            first = reader->files.items[i]->path;
        count++;
    }
    if (count == 1)
        notice("%s: %s", first, text);
    else if (count)
        notice("%s and %zu more: %s", first, count - 1, text);
}

static uint64_t count_dropped(const struct trace *trace)
{
    uint64_t dropped = 0;

    for (size_t i = 0; i < trace->threads.count; i++)
        dropped += trace->threads.items[i].dropped;
    for (size_t i = 0; i < trace->processes.count; i++)
        dropped += trace->processes.items[i].header.dropped;
    return dropped;
}

static void tell_dropped(const struct trace *trace, trace_notice *notice)
{
    uint64_t dropped = count_dropped(trace);
    uint32_t cause = 0;

    for (size_t i = 0; !cause && i < trace->processes.count; i++)
        cause = trace->processes.items[i].header.stop_cause & INT32_MAX;
    if (dropped && cause)
        notice("%" PRIu64 " events were dropped while recording: %s", dropped,
               cause == EFBIG ? "the trace reached its size limit" : tare_error_text(cause));
    else if (dropped)
        notice("%" PRIu64 " events were dropped while recording", dropped);
}

static void tell_runs(const struct reader *reader, trace_notice *notice)
{
    const struct trace_process *processes = reader->trace.processes.items;

    for (size_t i = 1; i < reader->trace.processes.count; i++) {
        if (processes[i].header.run != processes[0].header.run) {
            notice("%s holds more than one run, such as %s and %s; they are read as one",
                   reader->path, processes[0].path, processes[i].path);
            return;
        }
    }
}

/* Names the first job's ranks, as far as a line has room. */
static void tell_missing_ranks(const struct trace *trace, trace_notice *notice)
{
    const struct trace_missing *missing = trace->missing.items;
    char list[128];
    size_t named = 0, length = 0;

    if (!trace->missing.count)
        return;
    for (; named < trace->missing.count && missing[named].job == missing->job &&
           length < sizeof list - sizeof ", 2147483646-2147483647";
         named++) {
        length += sprintf(list + length, "%s%d", named ? ", " : "", missing[named].first);
        if (missing[named].last > missing[named].first)
            length += sprintf(list + length, "-%d", missing[named].last);
    }
    bool one = trace->missing.count == 1 && missing->first == missing->last;
    notice("%s %s of %d%s %s not in the trace, so waits for %s are not counted",
           one ? "rank" : "ranks", list, missing->ranks,
           named < trace->missing.count ? ", and more," : "", one ? "is" : "are",
           one ? "it" : "them");
}

void trace_tell_later_runs(const struct trace *trace, trace_notice *notice)
{
    const struct reader *reader = (const struct reader *)trace;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/" LATER_RUN "2", reader->path);
    if (access(path, F_OK) == 0)
        notice("%s holds later runs too, such as %s; each is a trace of its own", reader->path,
               path);
}

void trace_give_notices(const struct trace *trace, trace_notice *notice)
{
    const struct reader *reader = (const struct reader *)trace;

    tell_files(reader, is_truncated, "the file is truncated; all its whole records are read",
               notice);
    tell_files(reader, is_unfinished,
               "the process was killed, left through _exit or exec, or is still running; "
               "its open regions are marked unfinished",
               notice);
    tell_files(reader, may_lack_its_end,
               "the file was written without shared mappings, so its last events may be missing",
               notice);
    tell_files(reader, was_paused,
               "recording was paused or partly switched off, so what happened meanwhile is missing",
               notice);
    tell_files(reader, is_thinned, "tracing was thinned, so some calls are only in the totals",
               notice);
    tell_files(reader, is_sampled,
               "only a sample of the parallel regions has detail, so figures for what lies inside "
               "them are estimates, and timelines show only that sample",
               notice);
    tell_missed_time(trace, notice);
    tell_switched_off(trace, notice);
    if (reader->changed_binary)
        notice("%s has changed or gone since the run, so its functions are shown as addresses",
               reader->changed_binary);
    tell_dropped(trace, notice);
    tell_runs(reader, notice);
    tell_missing_ranks(trace, notice);
}

const char *trace_why_incomplete(const struct trace *trace)
{
    const struct reader *reader = (const struct reader *)trace;

    for (size_t i = 0; i < reader->files.count; i++) {
        if (is_truncated(reader->files.items[i]))
            return "a file is truncated";
        if (is_unfinished(reader->files.items[i]))
            return "a process was killed, left through _exit or exec, or is still running";
    }
    if (count_dropped(trace))
        return "events were dropped";
    return trace->missing.count ? "ranks are missing" : NULL;
}
