#include "advice.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/log.h"
#include "base/printable.h"
#include "base/signals.h"
#include "exclusions.h"
#include "record/job.h"
#include "record/settings.h"

#define FRACTION_TOO_HIGH 0.2 /* of the run, in function probes */

enum {
    FILES_TRIED = 4 /* so that a job of any size waits no longer than a small one */
};

/* Quoted for a shell, and with no bytes that a terminal would obey. */
static void print_quoted(FILE *out, const char *text)
{
    OWNED *printable = text_of("%s", text);

    tare_make_printable(printable);
    fputc('\'', out);
    for (const char *at = printable; *at; at++) {
        if (*at == '\'')
            fputs("'\\''", out);
        else
            fputc(*at, out);
    }
    fputs("'\n", out);
}

/* Rounded down, as 100 would say that none is left. */
static double percent_of_calls(const struct function_costs *costs, struct exclusion_list exclusions)
{
    return floor(1000 * (double)exclusions.calls / (double)costs->calls) / 10;
}

static void print_filter(FILE *out, const struct function_costs *costs)
{
    struct exclusion_list exclusions = exclusions_for_filter(costs, getenv("TARE_FUNCTIONS"));

    if (exclusions.calls) {
        fprintf(out,
                "tare: this filter leaves out short and frequent functions, %.1f%% of the calls:\n"
                "  --functions ",
                percent_of_calls(costs, exclusions));
        print_quoted(out, exclusions.list);
    }
    free(exclusions.list);
}

static void print_gcc_flags(FILE *out, const struct function_costs *costs)
{
    struct exclusion_list exclusions = exclusions_for_gcc(costs);
    bool has_library = false;

    EACH (function, &costs->functions)
        if (function->rating == FUNCTION_TOO_HOT && is_of_standard_library(function->name))
            has_library = true;
    if (exclusions.calls)
        fprintf(out, "tare: with GCC, add this, which leaves out %.1f%% of the calls:\n",
                percent_of_calls(costs, exclusions));
    if (has_library)
        fputs("  -finstrument-functions-exclude-file-list=/include/c++/\n", out);
    if (exclusions.list) {
        fputs("  -finstrument-functions-exclude-function-list=", out);
        print_quoted(out, exclusions.list);
    }
    if (exclusions.missing) {
        OWNED *name = text_of("%.200s", exclusions.missing);
        tare_make_printable(name);
        fprintf(out,
                "tare: for GCC, give __attribute__((no_instrument_function)) to what no list "
                "names, first to %s\n",
                name);
    }
    free(exclusions.list);
}

/* In one write, as other ranks may be writing too. tare_log would cut a long list. */
static void print_ways_to_exclude(const struct function_costs *costs)
{
    OWNED *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    print_filter(out, costs);
    fputs("tare: --budget 5% limits the cost too, and needs no list\n"
          "tare: a function that is left out still calls its hooks, which only a new build avoids\n"
          "tare: with clang, replace -finstrument-functions by:\n"
          "  -finstrument-functions-after-inlining\n",
          out);
    print_gcc_flags(out, costs);
    if (fclose(out) == 0 && tare_stderr_is_unchanged())
        tare_write_quietly(STDERR_FILENO, text, size);
}

static void advise(const struct function_costs *costs, const struct trace_process *process)
{
    tare_log("function probes took about %.0f%% of the run of %s (an estimate from the stored cost "
             "of a probe)",
             100 * costs->fraction, process->label);
    if (costs->fraction_read < 1)
        tare_log("that and what follows rest on the first %.0f%% or so of its events, so the next "
                 "run may add to the lists",
                 fmin(fmax(100 * costs->fraction_read, 1), 99));
    print_ways_to_exclude(costs);
}

/* Returns whether the file has functions. names_store has said so if it cannot be read. */
static bool consider(const char *path)
{
    struct trace *trace;
    struct function_costs costs = {0};

    bool is_read = trace_open(path, &trace) == 0 && function_costs_read(&costs, trace) == 0;
    if (is_read && costs.fraction > FRACTION_TOO_HIGH)
        advise(&costs, &trace->processes.items[0]);
    free(costs.functions.items);
    trace_close(trace);
    return costs.functions.count > 0;
}

struct sized_file {
    const char *path;
    off_t size;
};

static int compare_sizes(const void *left, const void *right)
{
    const struct sized_file *a = left, *b = right;

    return COMPARE(b->size, a->size);
}

/* The largest file that has functions stands for the whole run. */
static void consider_largest(const path_list *files)
{
    ARRAY(struct sized_file) sized = {0};
    struct stat status;

    EACH (file, files)
        if (stat(*file, &status) == 0)
            *PUSH(&sized) = (struct sized_file){*file, status.st_size};
    SORT(&sized, compare_sizes);
    for (size_t i = 0; i < sized.count && i < FILES_TRIED; i++)
        if (consider(sized.items[i].path))
            break;
    free(sized.items);
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value;
}

void advice_log(const struct recording_folder *folder)
{
    path_list files = {0};

    if (is_set("TARE_BUDGET") || tare_is_switched_on("TARE_SUMMARY") || !tare_is_first_rank())
        return;
    /* Only the files of this command: other ranks may still be running. */
    folder_list_claimed(&files, folder->path, folder->claim.path);
    consider_largest(&files);
    path_list_free(&files);
}
