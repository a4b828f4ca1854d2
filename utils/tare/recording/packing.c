#include "packing.h"

#include "analysis/memory.h"
#include "format/packed.h"

void pack_files(const struct recording_folder *folder, pid_t command)
{
    path_list files = {0};
    struct trace_header header;

    /* The ranks of a job that the command has launched are in no list of ours. */
    if (folder_list_claimed(&files, folder->path, folder->claim.path) > 0) {
        path_list_free(&files);
        files = (path_list){0};
        folder_list(&files, folder->path);
    }
    EACH (file, &files)
        if (trace_peek(*file, &header) && !(header.flags & FILE_SUMMARY) &&
            file_has_ended(&header, command))
            trace_pack(*file);
    path_list_free(&files);
}
