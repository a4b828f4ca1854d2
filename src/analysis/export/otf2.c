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
    CHUNKS_KEPT = 4
};

static OTF2_ErrorCode note_failure(void *archive, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode code, const char *format,
                                   va_list arguments)
{
    bool *failed = &((struct archive *)archive)->failed;

    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (!*failed)
        tare_log("cannot write the OTF2 archive: %s", OTF2_Error_GetDescription(code));
    *failed = true;
    return code;
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool last)
{
    (void)data, (void)type, (void)location, (void)caller, (void)last;
    return OTF2_FLUSH;
}

/* Left alone, the library keeps 128 MiB for each location. Refusing it a chunk makes it flush. */
struct chunks {
    int count;
    void *memory[CHUNKS_KEPT];
};

static void *allocate_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **own,
                            uint64_t size)
{
    struct chunks *chunks = *own = *own ? *own : NEW(struct chunks, 1);

    (void)data, (void)type, (void)location;
    return chunks->count < CHUNKS_KEPT ? chunks->memory[chunks->count++] = must(malloc(size))
                                       : NULL;
}

static void free_chunks(void *data, OTF2_FileType type, OTF2_LocationRef location, void **own,
                        bool last)
{
    struct chunks *chunks = *own;

    (void)data, (void)type, (void)location, (void)last;
    while (chunks && chunks->count)
        free(chunks->memory[--chunks->count]);
    free(chunks);
    *own = NULL;
}

static char *spell(const char *name)
{
    return text_printable(name, "");
}

static int start(struct export *export)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {allocate_chunk, free_chunks};
    struct archive *archive = export->state = NEW(struct archive, 1);

    OTF2_Error_RegisterCallback(note_failure, archive);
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
    otf2_number_members(export, archive);
    archive->free_locations = NEW(uint32_t, export->trace->processes.count);
    EACH (thread, &export->trace->threads)
        PUSH(&archive->locations)->process = thread->process;
    return 0;
}

static void write_location(struct archive *archive, uint32_t number)
{
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive->archive, number);

    for (uint64_t i = 0; !archive->failed && i < archive->locations.items[number].events; i++)
        otf2_write_event(writer, store_read(archive->events, number, i));
    archive->failed |= store_error(archive->events) != 0;
    if (!archive->failed)
        OTF2_Archive_CloseEvtWriter(archive->archive, writer);
}

static void write_locations(struct archive *archive)
{
    for (uint32_t i = 0; !archive->failed && i < archive->locations.count; i++)
        write_location(archive, i);
    if (archive->failed)
        return;
    OTF2_Archive_CloseEvtFiles(archive->archive);
    OTF2_Archive_OpenDefFiles(archive->archive);
    for (size_t i = 0; i < archive->locations.count; i++)
        OTF2_Archive_CloseDefWriter(archive->archive,
                                    OTF2_Archive_GetDefWriter(archive->archive, i));
    OTF2_Archive_CloseDefFiles(archive->archive);
}

static int finish(struct export *export)
{
    struct archive *archive = export->state;

    if (!archive->failed)
        write_locations(archive);
    if (!archive->failed) {
        otf2_define(export, archive);
        OTF2_Archive_Close(archive->archive);
    }
    if (archive->spans_left_out)
        tare_log("%llu spans are left out, since OTF2 gets at most %d at a time",
                 (unsigned long long)archive->spans_left_out, SPAN_LOCATIONS_MAX);
    int error = archive->failed ? -EIO : 0;
    OTF2_Error_RegisterCallback(NULL, NULL);
    tare_map_free(&archive->spans);
    tare_map_free(&archive->metrics);
    tare_map_free(&archive->communicators);
    tare_map_free(&archive->ranks);
    store_close(archive->events);
    free(archive->locations.items);
    free(archive->free_locations);
    free(archive);
    return error;
}

const struct format otf2_format = {"otf2",   true,   spell, start,
                                   otf2_put, finish, false, MESSAGES_AND_RANKS};
