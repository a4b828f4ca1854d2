/* OTF2, through libotf2. A thread is a location. The library takes 256 KiB and a descriptor for
 * each location that is open, so the events are stored first, and written one location at a time.
 */
#include "analysis/export/otf2.h"

#include <errno.h>

#include "analysis/output/text.h"
#include "base/log.h"

enum {
    EVENT_CHUNK = 256 << 10,
    DEFINITION_CHUNK = 4 << 20,
    CHUNKS_KEPT = 4,
    TICKS_PER_SECOND = 1000000000
};

/* The library calls it for every error, so the results of its other calls need no check. */
static OTF2_ErrorCode log_failure(void *context, const char *file, uint64_t line,
                                  const char *function, OTF2_ErrorCode code, const char *format,
                                  va_list arguments)
{
    struct otf2_archive *archive = context;

    (void)file;
    (void)line;
    (void)function;
    (void)format;
    (void)arguments;
    if (!archive->failed)
        tare_log("cannot write the OTF2 archive: %s", OTF2_Error_GetDescription(code));
    archive->failed = true;
    return code;
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool last)
{
    (void)data;
    (void)type;
    (void)location;
    (void)caller;
    (void)last;
    return OTF2_FLUSH;
}

/* Left alone, the library keeps 128 MiB for each location. Refusing it a chunk makes it flush. */
struct otf2_chunks {
    int count;
    void *memory[CHUNKS_KEPT];
};

static void *allocate_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location,
                            void **buffer_data, uint64_t size)
{

    (void)data;
    (void)type;
    (void)location;
    if (!*buffer_data)
        *buffer_data = NEW(struct otf2_chunks, 1);
    struct otf2_chunks *chunks = *buffer_data;
    if (chunks->count == CHUNKS_KEPT)
        return NULL;
    void *memory = must(malloc(size));
    chunks->memory[chunks->count++] = memory;
    return memory;
}

static void free_chunks(void *data, OTF2_FileType type, OTF2_LocationRef location,
                        void **buffer_data, bool last)
{
    struct otf2_chunks *chunks = *buffer_data;

    (void)data;
    (void)type;
    (void)location;
    (void)last;
    while (chunks && chunks->count)
        free(chunks->memory[--chunks->count]);
    free(chunks);
    *buffer_data = NULL;
}

static char *spell(const char *name)
{
    return text_printable(name, "");
}

static int start(struct export *export)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {allocate_chunk, free_chunks};
    struct otf2_archive *archive = NEW(struct otf2_archive, 1);

    export->state = archive;

    OTF2_Error_RegisterCallback(log_failure, archive);
    archive->archive =
        OTF2_Archive_Open(export->folder, "traces", OTF2_FILEMODE_WRITE, EVENT_CHUNK,
                          DEFINITION_CHUNK, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive->archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive->archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive->archive);
    OTF2_Archive_SetCreator(archive->archive, PACKAGE_STRING);
    OTF2_Archive_OpenEvtFiles(archive->archive);
    archive->events =
        store_open(sizeof(struct otf2_event), export->trace->threads.count, export->folder);
    archive->roles =
        must(reallocarray(team_roles(export->trace), export->name_count, sizeof *archive->roles));
    archive->roles[export->name_count - 1] = ROLE_WORK; /* of a gap */
    otf2_number_members(export, archive);
    otf2_number_sites(export->trace, archive);
    otf2_plan_locations(export, archive);
    return 0;
}

static void write_location(struct otf2_archive *archive, uint32_t number)
{
    struct otf2_location *location = &archive->locations.items[number];
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive->archive, number);
    OTF2_AttributeList *attributes = must(OTF2_AttributeList_New());

    for (uint64_t i = 0; !archive->failed && i < location->events; i++) {
        const struct otf2_event *event = store_read(archive->events, number, i);
        otf2_write_event(writer, attributes, event);
        location->written += event->kind != EVENT_NONE;
    }
    OTF2_AttributeList_Delete(attributes);
    archive->failed |= store_error(archive->events) != 0;
    if (!archive->failed)
        OTF2_Archive_CloseEvtWriter(archive->archive, writer);
}

static void write_locations(struct otf2_archive *archive)
{
    for (uint32_t i = 0; !archive->failed && i < archive->locations.count; i++)
        if (archive->locations.items[i].is_defined)
            write_location(archive, i);
    if (archive->failed)
        return;
    OTF2_Archive_CloseEvtFiles(archive->archive);
    OTF2_Archive_OpenDefFiles(archive->archive);
    for (size_t i = 0; i < archive->locations.count; i++)
        if (archive->locations.items[i].is_defined)
            OTF2_Archive_CloseDefWriter(archive->archive,
                                        OTF2_Archive_GetDefWriter(archive->archive, i));
    OTF2_Archive_CloseDefFiles(archive->archive);
}

OTF2_StringRef otf2_define_string(struct otf2_archive *archive, const char *text)
{
    OWNED *printable = spell(text);

    OTF2_GlobalDefWriter_WriteString(archive->definitions, archive->strings, printable);
    return archive->strings++;
}

static void write_definitions(const struct export *export, struct otf2_archive *archive)
{
    archive->definitions = OTF2_Archive_GetGlobalDefWriter(archive->archive);
    OTF2_GlobalDefWriter_WriteClockProperties(archive->definitions, TICKS_PER_SECOND, 0,
                                              export->end + 1, OTF2_UNDEFINED_TIMESTAMP);
    otf2_define_string(archive, ""); /* EMPTY_STRING */
    otf2_define_regions(export, archive);
    otf2_define_locations(export, archive);
    otf2_define_metrics(export, archive);
    otf2_define_communicators(export, archive);
}

/* After a failure of the reader, teams and collectives may still be open. */
static void free_archive(struct otf2_archive *archive)
{
    struct tare_map *maps[] = {&archive->regions,       &archive->metrics,
                               &archive->communicators, &archive->marker_kinds,
                               &archive->spans,         &archive->ranks,
                               &archive->collectives,   &archive->incomplete_teams,
                               &archive->member_lists};

    otf2_free_teams(archive);
    for (size_t i = 0; i < archive->collectives.capacity; i++)
        if (archive->collectives.entries[i].used)
            free((void *)archive->collectives.entries[i].value);
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        tare_map_free(maps[i]);
    EACH (location, &archive->locations)
        free(location->open_regions.items);
    free(archive->locations.items);
    store_close(archive->events);
    tare_names_free(&archive->programs);
    free(archive->processes);
    free(archive->roles);
    free(archive->sites);
    free(archive);
}

static int finish(struct export *export)
{
    struct otf2_archive *archive = export->state;

    otf2_close_locations(export, archive);
    if (!archive->failed && archive->markers)
        OTF2_Archive_CloseMarkerWriter(archive->archive, archive->markers);
    if (!archive->failed)
        write_locations(archive);
    if (!archive->failed) {
        write_definitions(export, archive);
        OTF2_Archive_Close(archive->archive);
    }
    int error = archive->failed ? -EIO : 0;
    if (!error)
        otf2_log_markers(archive);
    OTF2_Error_RegisterCallback(NULL, NULL);
    free_archive(archive);
    return error;
}

const struct format otf2_format = {.name = "otf2",
                                   .is_folder = true,
                                   .spell = spell,
                                   .start = start,
                                   .put = otf2_put,
                                   .finish = finish,
                                   .mpi = MESSAGES_AND_RANKS,
                                   .put_detail = otf2_put_detail};
