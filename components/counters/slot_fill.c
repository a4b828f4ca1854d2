/* Puts an event into a slot: chooses which of its files are used, and opens them. */
#include "counters/slot.h"

#include "base/log.h"
#include "counters/ports.h"

/* What the steps of slot_fill work on. */
struct slot_request {
    struct counter_slot *slot;
    struct file_reader *reader;
    struct native_event *event;
    bool tolerates_failures;
    const struct reason *reason;
    struct failure *failures; /* one for each of the event's files */
};

static void drop_terms(struct counter_slot *slot, struct file_reader *reader)
{
    for (unsigned i = 0; i < slot->term_count; i++)
        file_reader_remove(reader, slot->terms[i].accumulator);
    slot->term_count = 0;
}

void slot_empty(struct counter_slot *slot, struct file_reader *reader)
{
    drop_terms(slot, reader);
    free(slot->terms);
    *slot = (struct counter_slot){0};
}

/* Here and below, `index` is that of one of the event's files. */
static bool add_term(const struct slot_request *request, size_t index)
{
    struct event_file *file = &request->event->files.items[index];
    struct failure *failure = &request->failures[index];
    struct accumulator *accumulator =
        file_reader_add(request->reader, request->event, index, failure);

    if (!accumulator)
        return false;
    if (failure->error) {
        bool is_open_elsewhere = accumulator->input->file->users > 1;
        if (!request->tolerates_failures || !is_open_elsewhere) {
            file_reader_remove(request->reader, accumulator);
            return false;
        }
        *failure = (struct failure){0};
        if (!accumulator->has_reading && accumulator->counter.gauge)
            accumulator->value = file->value_when_added;
    }
    file->value_when_added = accumulator->value;
    request->slot->terms[request->slot->term_count++] =
        (struct slot_term){.accumulator = accumulator, .scale = file->term.scale};
    return true;
}

/* Whether `all` and `local` go on without the port of a file that has failed. */
static bool may_omit(const struct slot_request *request, size_t index)
{
    return request->event->files.items[index].term.port &&
           failure_is_unserved(&request->failures[index]);
}

/* Explains the file's failure, and returns its error. */
static int refuse(const struct slot_request *request, size_t index)
{
    failure_explain(request->reason, request->event->files.items[index].term.path,
                    request->failures[index]);
    return request->failures[index].error;
}

static int add_all_files(const struct slot_request *request)
{
    for (size_t i = 0; i < request->event->files.count; i++) {
        bool is_added = add_term(request, i);
        if (!is_added && !may_omit(request, i))
            return refuse(request, i);
    }
    return request->slot->term_count ? 0 : refuse(request, 0);
}

/* Adds all of the port's files or none. Returns the index of one that failed, or -1. */
static ssize_t add_files_of_port(const struct slot_request *request, const char *port)
{
    struct event_file *files = request->event->files.items;
    size_t count = request->event->files.count;

    for (size_t i = 0; i < count; i++)
        files[i].is_of_other_port = strcmp(files[i].term.port, port) != 0;
    for (size_t i = 0; i < count; i++) {
        if (files[i].is_of_other_port)
            continue;
        if (!add_term(request, i)) {
            drop_terms(request->slot, request->reader);
            return (ssize_t)i;
        }
    }
    return -1;
}

/* Tries the ports from the nearest on, until one serves the counter. */
static int add_nearest_port(const struct slot_request *request)
{
    ssize_t failed = -1;

    do {
        const char *port;
        int error = port_nearest(request->event, request->failures, &port);
        if (error == -ENETDOWN && failed >= 0)
            break;
        if (error) {
            port_explain_failure(request->reason, request->event, error);
            return error;
        }
        failed = add_files_of_port(request, port);
        if (failed < 0)
            return 0;
    } while (may_omit(request, failed));
    return refuse(request, failed);
}

static void report_omitted_ports(const struct slot_request *request, struct native_table *table)
{
    for (size_t i = 0; i < request->event->files.count; i++) {
        struct event_file *file = &request->event->files.items[i];
        const struct failure *failure = &request->failures[i];
        if (!failure->error)
            continue;
        if (!file->omission_logged && !request->reason)
            tare_log("%s leaves out a port that has no such counter: %s gives \"%s\"",
                     request->event->name, file->term.path,
                     failure->text[0] ? failure->text : tare_error_text(failure->error));
        file->omission_logged = true;
        native_table_unlist_folder(table, file->term.path);
    }
}

int slot_fill(struct counter_slot *slot, struct file_reader *reader, struct native_table *table,
              struct native_event *event, bool tolerates_failures, const struct reason *reason)
{
    struct slot_request request = {.slot = slot,
                                   .reader = reader,
                                   .event = event,
                                   .tolerates_failures = tolerates_failures,
                                   .reason = reason,
                                   .failures = calloc(event->files.count, sizeof(struct failure))};
    int error = -ENOMEM;

    slot->term_count = 0;
    slot->terms = calloc(event->files.count, sizeof *slot->terms);
    if (!slot->terms || !request.failures)
        failure_explain(reason, event->files.items->term.path, (struct failure){.error = error});
    else if (native_event_is_local(event))
        error = add_nearest_port(&request);
    else
        error = add_all_files(&request);

    if (error) {
        slot_empty(slot, reader);
    } else {
        report_omitted_ports(&request, table);
        slot_take_baseline(slot);
    }
    free(request.failures);
    return error;
}
