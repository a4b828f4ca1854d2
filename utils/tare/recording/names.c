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
        struct trace_definition definition = {
            .name = *id, .kind = name->kind, .flags = name->flags};
        tare_file_define(&file, definition, name->text, NULL);
    }
    return tare_file_close(&file);
}

static bool can_append(const struct trace_process *process, pid_t command)
{
    if (process->truncated || process->is_packed || process->header.stop_cause)
        return false;
    /* Files of samples are the recorder's own, and so have ended. */
    return process->header.flags & FILE_CODE || file_has_ended(&process->header, command);
}

static void store_and_close(struct trace *trace, pid_t command)
{
    EACH (process, &trace->processes) {
        if (!process->looked_up.count || !can_append(process, command))
            continue;
        int error = append_names(trace, process);
        if (error) {
            tare_log("names cannot be stored in %s, so reading it needs the same binaries: %s",
                     process->path, tare_error_text(error));
            break;
        }
    }
    trace_close(trace);
}

static void store_in(const char *path, pid_t command)
{
    struct trace *trace;

    if (access(path, F_OK) == 0 && logged(trace_open(path, &trace)) == 0)
        store_and_close(trace, command);
}

void names_store_sampled(const path_list *files)
{
    struct trace *trace;

    /* If files have been removed, that has a message of its own. */
    if (files->count && trace_open_files(files->items, files->count, &trace) == 0)
        store_and_close(trace, 0);
}

/* If the files are opened as one trace, each binary is read only once. A rank of a job reads only
 * its own files. */
void names_store(const struct recording_folder *folder, pid_t command)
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
