#include "names.h"

#include <unistd.h>

#include "analysis/pass.h"
#include "base/log.h"
#include "format/reader.h"
#include "format/writer.h"

static int append_names(const struct trace *trace, const struct trace_process *process)
{
    static struct tare_file file;
    int error = tare_file_reopen(&file, process->path, &process->header, folder_file_cap());

    if (error)
        return error;
    EACH (id, &process->looked_up) {
        const struct trace_name *name = &trace->names.items[trace_name_of(process, *id)];
        tare_file_define(&file, (struct trace_definition){*id, name->kind, name->flags}, name->text,
                         NULL);
    }
    return tare_file_close(&file);
}

/* Closes the trace. Files of samples are the recorder's own, and so have ended. */
static void store(struct trace *trace, pid_t command)
{
    int error = 0;

    EACH (process, &trace->processes)
        if (!error && process->looked_up.count && !process->truncated && !process->is_packed &&
            !process->header.stop_cause &&
            (process->header.flags & FILE_CODE || file_has_ended(&process->header, command)) &&
            (error = append_names(trace, process)))
            tare_log("names cannot be stored in %s, so reading it needs the same binaries: %s",
                     process->path, tare_error_text(error));
    trace_close(trace);
}

static void store_in(const char *path, pid_t command)
{
    struct trace *trace;

    if (access(path, F_OK) == 0 && logged(trace_open(path, &trace)) == 0)
        store(trace, command);
}

void names_store_sampled(const path_list *files)
{
    struct trace *trace;

    /* If files have been removed, that has a message of its own. */
    if (files->count && trace_open_files(files->items, files->count, &trace) == 0)
        store(trace, 0);
}

/* Read as one, the files share the work on each binary. A rank reads only its own. */
void names_store(const struct folder *folder, pid_t command)
{
    path_list files = {0};
    bool launched_job = folder_list_claimed(&files, folder->path, folder->claim.path) > 0;

    if (folder->in_job && !launched_job) {
        EACH (file, &files)
            store_in(*file, command);
    } else if (files.count) {
        store_in(folder->path, command);
    }
    path_list_free(&files);
}
