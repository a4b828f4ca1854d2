/* Gives each process and thread the label by which reports show it, such as "rank 3". */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "format/reader/private.h"

enum {
    LABEL_MAX = 192
};

/* Numbers the second and later uses of a label in one scope. */
static const char *unique(struct reader *reader, struct tare_map *uses, uint64_t scope, char *label)
{
    const char *kept = reader_keep_text(reader, label);
    uint64_t *count = kept ? tare_map_add(uses, scope, (uintptr_t)kept) : NULL;
    size_t length = strlen(label);

    if (!count)
        return NULL;
    if (++*count == 1)
        return kept;
    snprintf(label + length, LABEL_MAX - length, " #%" PRIu64, *count);
    return reader_keep_text(reader, label);
}

static void describe_process(const struct trace_process *process, char *label)
{
    const struct trace_header *header = &process->header;
    const char *program = trace_property(process, "program");

    if (header->flags & FILE_SAMPLER)
        snprintf(label, LABEL_MAX, "counters on %s", header->host);
    else if (header->rank >= 0)
        snprintf(label, LABEL_MAX, "rank %d", header->rank);
    else
        snprintf(label, LABEL_MAX, "%.128s %d", program ? basename(program) : "process",
                 header->pid);
}

int reader_label(struct reader *reader)
{
    struct trace *trace = &reader->trace;
    struct tare_map uses = {0};
    char label[LABEL_MAX];
    const char *kept = "";

    for (size_t i = 0; kept && i < trace->processes.count; i++) {
        describe_process(&trace->processes.items[i], label);
        kept = trace->processes.items[i].label = unique(reader, &uses, UINT64_MAX, label);
    }
    for (size_t i = 0; kept && i < trace->threads.count; i++) {
        struct trace_thread *thread = &trace->threads.items[i];
        const char *name = thread->stream->name;
        snprintf(label, sizeof label, "%.128s %d", name && *name ? name : "thread", thread->tid);
        kept = thread->label = unique(reader, &uses, thread->process, label);
    }
    tare_map_free(&uses);
    return kept ? 0 : reader_out_of_memory(reader);
}
