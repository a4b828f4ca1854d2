#include "analysis/code/files.h"

#include <dirent.h>

#include "format/code_file.h"

/* The processes by host and pid. There are several after an exec. */
struct process_index {
    struct tare_map first; /* the hash of "HOST.PID" -> process + 1 */
    uint32_t *next;        /* by process: the next + 1 */
};

static struct process_index index_processes(const struct trace *trace)
{
    struct process_index index = {.next = NEW(uint32_t, trace->processes.count)};

    for (uint32_t i = trace->processes.count; i-- > 0;) {
        const struct trace_process *process = &trace->processes.items[i];
        if (is_sampler(process))
            continue;
        OWNED *stem = text_of("%s.%d", process->header.host, process->header.pid);
        uint64_t *first = map_at(&index.first, tare_hash_text(stem), 0);
        index.next[i] = *first;
        *first = i + 1;
    }
    return index;
}

/* The name is HOST.PID.code or HOST.PID.NUMBER.code. Returns a process + 1, or 0. */
static uint32_t first_named(const struct process_index *index, const char *name)
{
    OWNED *stem = text_of("%s", name);

    for (int parts = 0; parts < 2; parts++) { /* is_code_file_name has seen both dots */
        *strrchr(stem, '.') = '\0';
        const uint64_t *first = tare_map_find(&index->first, tare_hash_text(stem), 0);
        if (first)
            return *first;
    }
    return 0;
}

/* Of the processes with the file's pid, the first that started its trace while it was sampled. */
static uint32_t process_for(const struct trace *trace, const struct process_index *index,
                            uint32_t first, const char *path)
{
    struct trace_header sampled;
    uint32_t found = NO_PROCESS;

    if (!trace_peek(path, &sampled))
        return NO_PROCESS;
    uint64_t latest = sampled.end_ticks ? sampled.end_ticks : UINT64_MAX;
    for (uint32_t next = first; next; next = index->next[next - 1]) {
        const struct trace_header *header = &trace->processes.items[next - 1].header;
        if (header->clock_domain == sampled.clock_domain && header->first.ns >= sampled.first.ns &&
            header->first.ns <= latest) {
            found = next - 1;
            latest = header->first.ns;
        }
    }
    return found;
}

static bool has_own_process(const struct trace *trace, const struct process_index *index,
                            uint32_t first)
{
    for (uint32_t next = first; next; next = index->next[next - 1])
        if (trace->processes.items[next - 1].partition == partitions.own)
            return true;
    return false;
}

/* A partition looks only into the files that may be its own. A file whose pid no traced process has
 * goes to the partition that its name picks. */
static void add_if_own(code_files *files, const struct trace *trace,
                       const struct process_index *index, const char *name)
{
    uint32_t first = first_named(index, name);
    uint32_t partition = tare_hash_text(name) % partitions.count;

    if (first && !has_own_process(trace, index, first))
        return;
    struct code_file file = {text_of("%s/%s", trace->path, name), NO_PROCESS};
    if (first) {
        file.process = process_for(trace, index, first, file.path);
        uint32_t owner = file.process == NO_PROCESS ? first - 1 : file.process;
        partition = trace->processes.items[owner].partition;
    }
    if (partition == partitions.own)
        *PUSH(files) = file;
    else
        free(file.path);
}

static int is_code_file(const struct dirent *entry)
{
    return is_code_file_name(entry->d_name);
}

code_files code_files_find(const struct trace *trace)
{
    struct dirent **entries;
    code_files files = {0};
    int count = scandir(trace->path, &entries, is_code_file, versionsort);

    if (count < 0) /* the trace is a single file */
        return files;
    struct process_index index = index_processes(trace);
    for (int i = 0; i < count; i++) {
        add_if_own(&files, trace, &index, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    free(index.next);
    tare_map_free(&index.first);
    return files;
}

void code_files_free(code_files *files)
{
    EACH (file, files)
        free(file->path);
    free(files->items);
}
