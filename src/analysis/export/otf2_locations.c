/* OTF2's nodes, processes and locations. Scalasca runs one process for each group of locations, and
 * one thread for each location. So a sampler is no group, and what has no events is left out. */
#include <sys/param.h>

#include "analysis/export/otf2.h"

static int64_t time_in_window(const struct export *export, uint32_t process, int64_t stored)
{
    return MIN(MAX(clocks_time(&export->clocks, process, stored), export->filter.from),
               export->end);
}

/* Plans a region for the whole program. Scalasca charges time only to regions, so without this one
 * it would miss the computation. */
static void plan_program(const struct export *export, struct otf2_archive *archive, uint32_t number)
{
    const struct trace_process *process = &export->trace->processes.items[number];
    struct otf2_location *first = &archive->locations.items[process->first_thread];

    first->program_time = time_in_window(export, number, process->start);
    if (export->subset.threads[process->first_thread] && !export->filter.names &&
        first->program_time < time_in_window(export, number, process->end))
        first->program = PROGRAM_AHEAD;
}

/* Samples go to the sampler's command, or else to the node's first process, and to a rank if there
 * is one. Where the node has no other process, they stay with the sampler. */
static void choose_recorders(const struct trace *trace, struct otf2_archive *archive)
{
    enum {
        ANY = -1
    };
    struct tare_map firsts = {0}; /* host, and a parent's pid or ANY -> process */

    for (size_t i = trace->processes.count; i--;) {
        const struct trace_process *process = &trace->processes.items[i];
        uint64_t host = tare_hash_text(process->header.host);
        if (is_sampler(process) || !process->thread_count)
            continue;
        *map_at(&firsts, host, ANY) = (uintptr_t)process;
        *map_at(&firsts, host, process->header.parent_pid) = (uintptr_t)process;
    }
    EACH (process, &trace->processes) {
        struct otf2_process *own = &archive->processes[process - trace->processes.items];
        own->recorder = process->first_thread;
        if (!is_sampler(process))
            continue;
        uint64_t host = tare_hash_text(process->header.host);
        const struct trace_process *first = (const void *)*map_at(&firsts, host, ANY);
        const struct trace_process *command =
            (const void *)*map_at(&firsts, host, process->header.pid);
        own->records_command = command && (command->header.rank >= 0 || first->header.rank < 0);
        if (own->records_command)
            own->recorder = command->first_thread;
        else if (first)
            own->recorder = first->first_thread;
    }
    tare_map_free(&firsts);
}

void otf2_plan_locations(const struct export *export, struct otf2_archive *archive)
{
    const struct trace *trace = export->trace;

    archive->processes = NEW(struct otf2_process, trace->processes.count);
    EACH (thread, &trace->threads)
        PUSH(&archive->locations)->process = thread->process;
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        const struct trace_process *process = &trace->processes.items[i];
        bool has_openmp = uses_openmp(trace, process);
        archive->processes[i].is_parallel =
            process->thread_count && (process->header.rank >= 0 || has_openmp);
        archive->processes[i].has_only_threads = !export->verbose && has_openmp;
        if (archive->processes[i].is_parallel)
            plan_program(export, archive, i);
    }
    choose_recorders(trace, archive);
}

static void add_program_event(const struct export *export, struct otf2_archive *archive,
                              uint32_t number)
{
    struct otf2_location *location = &archive->locations.items[number];
    const struct trace_process *process = &export->trace->processes.items[location->process];
    const char *name = trace_property(process, "program");
    uint32_t program = number_of_text(&archive->programs, name ? name : "program");
    bool begins = location->program == PROGRAM_AHEAD;

    otf2_add(archive, number, location->program_time,
             (struct otf2_event){.kind = begins ? EVENT_ENTER : EVENT_LEAVE,
                                 .reference =
                                     reference_for(&archive->regions, program, REGION_PROGRAM)});
    location->program = begins ? PROGRAM_OPEN : PROGRAM_NONE;
    location->program_time = time_in_window(export, location->process, process->end);
}

void otf2_follow_program(const struct export *export, struct otf2_archive *archive, uint32_t number,
                         int64_t time)
{
    struct otf2_location *location = &archive->locations.items[number];

    if (location->program == PROGRAM_AHEAD && time >= location->program_time)
        add_program_event(export, archive, number);
    if (location->program != PROGRAM_OPEN || time <= location->program_time)
        return;
    if (location->open_regions.count) /* such as a gap, which lasts until the end of the trace */
        location->program_time = time;
    else
        add_program_event(export, archive, number);
}

void otf2_close_locations(const struct export *export, struct otf2_archive *archive)
{
    bool has_parallel = false;

    for (size_t i = 0; i < export->trace->processes.count; i++)
        has_parallel |= archive->processes[i].is_parallel;
    for (uint32_t i = 0; i < archive->locations.count; i++) {
        struct otf2_location *location = &archive->locations.items[i];
        const struct trace_process *process = &export->trace->processes.items[location->process];
        otf2_follow_program(export, archive, i, INT64_MAX);
        /* A rank has a place in its communicators, even if the filter drops it. */
        bool stands_for_process = i == process->first_thread &&
                                  archive->processes[location->process].is_parallel &&
                                  (process->header.rank >= 0 || export->subset.threads[i]);
        location->is_defined = location->events || location->has_markers ||
                               !(has_parallel || is_sampler(process)) || stands_for_process;
    }
}

static void define_groups(const struct trace *trace, struct otf2_archive *archive)
{
    OTF2_GlobalDefWriter *writer = archive->definitions;
    OTF2_StringRef machine = otf2_define_string(archive, "machine");
    OTF2_StringRef node_class = otf2_define_string(archive, "node");
    bool *is_defined = NEW(bool, trace->processes.count);
    struct tare_map nodes = {0};
    uint32_t groups = 0;

    EACH (location, &archive->locations)
        is_defined[location->process] |= location->is_defined;
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (size_t i = 0; i < trace->processes.count; i++) {
        const struct trace_process *process = &trace->processes.items[i];
        struct otf2_process *own = &archive->processes[i];
        size_t known = nodes.count;
        if (!is_defined[i])
            continue;
        /* Node 0 is the machine. */
        own->node = reference_for(&nodes, tare_hash_text(process->header.host), 0) + 1;
        own->group = groups++;
        if (own->node > known)
            OTF2_GlobalDefWriter_WriteSystemTreeNode(
                writer, own->node, otf2_define_string(archive, process->header.host), node_class,
                0);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, own->group, otf2_define_string(archive, process->label),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, own->node, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    tare_map_free(&nodes);
    free(is_defined);
}

void otf2_define_locations(const struct export *export, struct otf2_archive *archive)
{
    const struct trace *trace = export->trace;

    define_groups(trace, archive);
    for (size_t i = 0; i < archive->locations.count; i++) {
        const struct otf2_location *location = &archive->locations.items[i];
        const char *name = i < trace->threads.count ? trace->threads.items[i].label : "spans";
        if (location->is_defined)
            OTF2_GlobalDefWriter_WriteLocation(archive->definitions, i,
                                               otf2_define_string(archive, name),
                                               OTF2_LOCATION_TYPE_CPU_THREAD, location->written,
                                               archive->processes[location->process].group);
    }
}
