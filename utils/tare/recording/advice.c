#include "advice.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/log.h"
#include "base/printable.h"
#include "base/signals.h"
#include "record/job.h"
#include "record/settings.h"
#include "remedies.h"

#define SHARE_TOO_HIGH 0.2

enum {
    FILES_TRIED = 4 /* so that a job of any size waits no longer than a small one */
};

/* For a shell, and for the terminal. */
static void print_quoted(FILE *out, const char *text)
{
    OWNED *printable = text_of("%s", text);

    tare_make_printable(printable);
    fputc('\'', out);
    for (const char *at = printable; *at; at++)
        fputs(*at == '\'' ? "'\\''" : (char[]){*at, '\0'}, out);
    fputs("'\n", out);
}

/* Rounded down, as 100 would say that none is left. */
static double percent_of_calls(const struct burden *burden, struct remedy remedy)
{
    return floor(1000 * (double)remedy.calls / (double)burden->calls) / 10;
}

static void print_filter(FILE *out, const struct burden *burden)
{
    struct remedy remedy = remedy_filter(burden, getenv("TARE_FUNCTIONS"));

    if (remedy.calls) {
        fprintf(out,
                "tare: this filter leaves out short and frequent functions, %.1f%% of the calls:\n"
                "  --functions ",
                percent_of_calls(burden, remedy));
        print_quoted(out, remedy.list);
    }
    free(remedy.list);
}

static void print_gcc_flags(FILE *out, const struct burden *burden)
{
    struct remedy remedy = remedy_gcc(burden);
    bool has_library = false;

    EACH (function, &burden->functions)
        has_library |=
            function->verdict == VERDICT_TOO_HOT && is_of_standard_library(function->name);
    if (remedy.calls)
        fprintf(out, "tare: with GCC, add this, which leaves out %.1f%% of the calls:\n",
                percent_of_calls(burden, remedy));
    if (has_library)
        fputs("  -finstrument-functions-exclude-file-list=/include/c++/\n", out);
    if (remedy.list) {
        fputs("  -finstrument-functions-exclude-function-list=", out);
        print_quoted(out, remedy.list);
    }
    if (remedy.missing) {
        OWNED *name = text_of("%.200s", remedy.missing);
        tare_make_printable(name);
        fprintf(out,
                "tare: for GCC, give __attribute__((no_instrument_function)) to what no list "
                "names, first to %s\n",
                name);
    }
    free(remedy.list);
}

/* In one write, as other ranks may be writing too. tare_log would cut a long list. */
static void print_remedies(const struct burden *burden)
{
    OWNED *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    print_filter(out, burden);
    fputs("tare: --budget 5% limits the cost too, and needs no list\n"
          "tare: a function that is left out still calls its hooks, which only a new build avoids\n"
          "tare: with clang, replace -finstrument-functions by:\n"
          "  -finstrument-functions-after-inlining\n",
          out);
    print_gcc_flags(out, burden);
    if (fclose(out) == 0 && tare_stderr_is_unchanged())
        tare_write_quietly(STDERR_FILENO, text, size);
}

static void advise(const struct burden *burden, const struct trace_process *process)
{
    tare_log("function probes took about %.0f%% of the run of %s (an estimate from the stored cost "
             "of a probe)",
             100 * burden->share, process->label);
    if (burden->seen < 1)
        tare_log("that and what follows rest on the first %.0f%% or so of its events, so the next "
                 "run may add to the lists",
                 fmin(fmax(100 * burden->seen, 1), 99));
    print_remedies(burden);
}

/* Returns whether the file has functions. names_store has said so if it cannot be read. */
static bool consider(const char *path)
{
    struct trace *trace;
    struct burden burden = {0};

    bool is_weighed = trace_open(path, &trace) == 0 && burden_weigh(&burden, trace) == 0;
    if (is_weighed && burden.share > SHARE_TOO_HIGH)
        advise(&burden, &trace->processes.items[0]);
    free(burden.functions.items);
    trace_close(trace);
    return burden.functions.count;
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

/* The largest file that has functions speaks for the run. */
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

void advice_log(const struct folder *folder)
{
    path_list files = {0};

    if (is_set("TARE_BUDGET") || tare_is_switched_on("TARE_SUMMARY") || !tare_is_first_rank())
        return;
    /* Only the files of this command: other ranks may still be running. */
    folder_list_claimed(&files, folder->path, folder->claim.path);
    consider_largest(&files);
    path_list_free(&files);
}
