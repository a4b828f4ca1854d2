#include "sample_file.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/code.h"
#include "format/code_file.h"
#include "format/writer.h"
#include "record/identity.h"

enum {
    ADDRESSES_MAX = TRACE_NAMES_MAX - 4096, /* later ones get the name of their file */
    ALL_THREADS = 0                         /* the thread id in a summary */
};

struct sample_file {
    struct sample_output *output;
    struct tare_file file;
    struct tare_map ids;     /* file and address -> name */
    struct tare_map streams; /* thread id -> struct tare_stream * */
    struct tare_tallies tallies;
    ARRAY(struct trace_tally *) tally_by_id;
};

static void note_error(struct sample_output *output, int error)
{
    if (!output->error)
        output->error = error;
}

static struct trace_header header_for(const struct sample_output *output, pid_t pid, uint64_t began)
{
    uint64_t age = clock_ns(CLOCK_MONOTONIC_RAW) - began;
    struct trace_header header = {.flags = FILE_CODE | FILE_NO_SPANS | folder_file_flags(),
                                  .pid = pid,
                                  .rank = -1,
                                  .run = tare_claim_run(output->folder->claim.path),
                                  .realtime_ns = clock_ns(CLOCK_REALTIME) - age,
                                  .first = {began, began}};

    gethostname(header.host, sizeof header.host - 1);
    header.clock_domain = tare_clock_domain(header.host);
    return header;
}

struct sample_file *sample_file_open(struct sample_output *output, pid_t pid, const char *program,
                                     uint64_t began)
{
    struct sample_file *file = NEW(struct sample_file, 1);
    struct trace_header header = header_for(output, pid, began);
    OWNED *period = text_of("%" PRIu64, output->period_ns);
    int error = tare_file_create(&file->file, output->folder->path, &header, folder_file_cap());

    if (error) {
        note_error(output, error);
        free(file);
        return NULL;
    }
    file->output = output;
    *PUSH(&output->paths) = text_of("%s", file->file.path);
    tare_claim_add(output->folder->claim.path, tare_launch_id(), basename(file->file.path));
    tare_file_property(&file->file, "program", program);
    tare_file_property(&file->file, CODE_PERIOD, period);
    if (output->source)
        tare_file_property(&file->file, CODE_SOURCE, output->source);
    return file;
}

void sample_file_set_command(struct sample_file *file, const char *command)
{
    tare_file_property(&file->file, CODE_COMMAND, command);
}

static int define(struct sample_file *file, uint32_t id, struct mapped_place place)
{
    struct trace_definition definition = {.name = id, .kind = KIND_FUNCTION, .flags = NAME_PLACE};
    const char *label = basename(place.file->path);
    char unit[TRACE_TEXT_MAX + 1];

    if (!place.address)
        return tare_file_define(&file->file, definition, label, NULL);
    OWNED *text = text_of("%s+%#" PRIx64, label, place.address);
    struct code code = {.path = place.file->path,
                        .stamp = place.file->stamp,
                        .addresses = {place.address},
                        .depth = 1};
    code_format(unit, &code);
    definition.flags |= NAME_CODE;
    return tare_file_define(&file->file, definition, text, unit);
}

/* The id of the name that stands for the sample's place, or 0 if the file has no room for it. */
static uint32_t id_of(struct sample_file *file, const struct task_event *sample,
                      struct mapped_place place)
{
    static const struct mapped_file kernel = {.path = CODE_IN_KERNEL},
                                    unknown = {.path = CODE_UNKNOWN};

    if (sample->in_kernel)
        place.file = &kernel;
    else if (!place.file)
        place.file = &unknown;
    const uint64_t *known = tare_map_find(&file->ids, (uintptr_t)place.file, place.address);
    if (!known && file->ids.count >= ADDRESSES_MAX) {
        place.address = 0;
        known = tare_map_find(&file->ids, (uintptr_t)place.file, 0);
    }
    if (known)
        return *known;
    uint32_t id = file->ids.count + 1;
    if (id > TRACE_NAMES_MAX || define(file, id, place) != 0)
        return 0;
    *map_at(&file->ids, (uintptr_t)place.file, place.address) = id;
    return id;
}

static struct tare_stream *stream_of(struct sample_file *file, pid_t tid, uint64_t time)
{
    uint64_t *stream = map_at(&file->streams, tid, 0);

    if (!*stream) {
        *stream = (uintptr_t)NEW(struct tare_stream, 1);
        tare_stream_open((struct tare_stream *)*stream, &file->file, tid, time);
    }
    return (struct tare_stream *)*stream;
}

static bool add_to_tally(struct sample_file *file, const struct task_event *sample, uint32_t id)
{
    struct trace_tally **tally = AT(&file->tally_by_id, id);

    if (!*tally)
        *tally = tare_tallies_add(&file->tallies, stream_of(file, ALL_THREADS, sample->time),
                                  TALLY_REGION, id, 0);
    if (!*tally)
        return false;
    (*tally)->calls += sample->periods;
    (*tally)->latest = sample->time;
    return true;
}

static void add_to_stream(struct sample_file *file, const struct task_event *sample, uint32_t id)
{
    for (uint32_t i = 0; i < sample->periods; i++)
        tare_stream_put(stream_of(file, sample->tid, sample->time), sample->time, TRACE_MARK, 0,
                        &id, sizeof id);
}

static void count_lost(struct sample_file *file)
{
    file->file.header->dropped += file->output->lost;
    file->output->lost = 0;
}

void sample_file_add(struct sample_file *file, const struct task_event *sample,
                     struct mapped_place place)
{
    struct sample_output *output = file->output;
    uint32_t id = id_of(file, sample, place);

    count_lost(file);
    output->samples += sample->periods;
    bool is_stored = id != 0;
    if (is_stored && output->is_summary)
        is_stored = add_to_tally(file, sample, id);
    else if (is_stored)
        add_to_stream(file, sample, id);
    if (!is_stored)
        file->file.header->dropped += sample->periods;
}

static void close_stream(struct tare_stream *stream)
{
    tare_stream_close(stream);
    free(stream);
}

void sample_file_end_thread(struct sample_file *file, pid_t tid)
{
    const uint64_t *stream = tare_map_find(&file->streams, tid, 0);

    if (!stream)
        return;
    close_stream((struct tare_stream *)*stream);
    tare_map_remove(&file->streams, tid, 0);
}

void sample_file_close(struct sample_file *file, uint64_t ended)
{
    tare_tallies_close(&file->tallies, &file->file);
    for (size_t i = 0; i < file->streams.capacity; i++)
        if (file->streams.entries[i].used)
            close_stream((struct tare_stream *)file->streams.entries[i].value);
    count_lost(file);
    tare_file_set_end(&file->file, ended);
    note_error(file->output, tare_file_close(&file->file));
    tare_map_free(&file->ids);
    tare_map_free(&file->streams);
    free(file->tally_by_id.items);
    free(file);
}
