#include "analysis/diff/runs.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/memory.h"
#include "base/log.h"
#include "format/code_file.h"
#include "format/format.h"

/* Calls `visit`, unless it is NULL, for each entry that matches. Returns their number. */
static int each_entry(const char *folder, const char *pattern,
                      void (*visit)(run_paths *runs, const char *path), run_paths *runs)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort), matches = 0;

    for (int i = 0; i < count; i++) {
        OWNED *path = text_of("%s%s%s", folder, slash, entries[i]->d_name);
        if (fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0) {
            matches++;
            if (visit)
                visit(runs, path);
        }
        free(entries[i]);
    }
    free(entries);
    return matches;
}

static bool holds_trace(const char *folder)
{
    return each_entry(folder, "*" TRACE_SUFFIX, NULL, NULL) ||
           each_entry(folder, "*.*[0-9]" CODE_SUFFIX, NULL, NULL);
}

static void add_folder(run_paths *runs, const char *path)
{
    struct stat status;

    if (holds_trace(path)) {
        *PUSH(runs) = text_of("%s", path);
        each_entry(path, LATER_RUN "[0-9]*", add_folder, runs);
    } else if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        tare_log("%s holds no trace, so it is left out", path);
    }
}

run_paths runs_find(const char *path)
{
    run_paths runs = {0};

    if (holds_trace(path))
        add_folder(&runs, path);
    else
        each_entry(path, "*", add_folder, &runs);
    if (!runs.count)
        *PUSH(&runs) = text_of("%s", path);
    return runs;
}
