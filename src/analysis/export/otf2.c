/* OTF2, through libotf2. A thread is a location. OTF2 has no spans, so each lies on a further
 * location of its process, one that is free at the time. */
#include "analysis/export/otf2.h"

#include <errno.h>

#include "analysis/output/text.h"
#include "base/log.h"

enum {
    EVENT_CHUNK = 256 << 10,
    DEFINITION_CHUNK = 4 << 20,
    CHUNKS_KEPT = 4,
    SPAN_LOCATIONS_MAX = 1000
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

static void add_location(struct archive *archive, uint32_t process)
{
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive->archive, archive->locations.count);

    *PUSH(&archive->locations) = (struct location){.writer = writer, .process = process};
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
    otf2_number_members(export, archive);
    archive->free_locations = NEW(uint32_t, export->trace->processes.count);
    EACH (thread, &export->trace->threads)
        add_location(archive, thread->process);
    return 0;
}

static void put_span(const struct export *export, struct archive *archive, const struct item *item)
{
    uint32_t process = export->trace->threads.items[item->thread].process,
             *free_location = &archive->free_locations[process];
    const uint64_t *held = tare_map_find(&archive->spans, item->serial, 0);

    if (held) {
        OTF2_EvtWriter_Leave(archive->locations.items[*held].writer, NULL, item->time, item->name);
        archive->locations.items[*held].next_free = *free_location;
        *free_location = *held + 1;
        tare_map_remove(&archive->spans, item->serial, 0);
    } else if (item->type == ITEM_SPAN_BEGIN) {
        if (!*free_location &&
            archive->locations.count - export->trace->threads.count == SPAN_LOCATIONS_MAX) {
            archive->spans_left_out++;
            return;
        }
        if (!*free_location) {
            add_location(archive, process);
            *free_location = archive->locations.count;
        }
        const struct location *location = &archive->locations.items[*free_location - 1];
        *map_at(&archive->spans, item->serial, 0) = *free_location - 1;
        *free_location = location->next_free;
        OTF2_EvtWriter_Enter(location->writer, NULL, item->time, item->name);
    }
}

static uint32_t rank_in(const struct export *export, uint64_t communicator, uint32_t process)
{
    const uint64_t *rank =
        tare_map_find(&((const struct archive *)export->state)->ranks, communicator, process);

    return rank ? *rank : OTF2_UNDEFINED_UINT32;
}

static void put_message(struct export *export, OTF2_EvtWriter *writer, const struct item *item)
{
    const struct message *message = &export->exchange.messages.items[item->role.index];
    OTF2_CommRef communicator =
        reference(&((struct archive *)export->state)->communicators, message->communicator, 0);
    const struct trace_thread *threads = export->trace->threads.items;
    uint32_t sender = rank_in(export, message->communicator, threads[message->sent.thread].process),
             receiver =
                 rank_in(export, message->communicator, threads[message->received.thread].process);
    bool blocking_send = message->flags & REQUEST_BLOCKING,
         blocking_receive =
             !message->posted.known || message->posted.call == message->received.call;
    uint64_t request = 2 * (uint64_t)item->role.index;

    if (item->role.kind == ROLE_SENT && blocking_send)
        OTF2_EvtWriter_MpiSend(writer, NULL, item->time, receiver, communicator, message->tag,
                               message->bytes);
    else if (item->role.kind == ROLE_SENT)
        OTF2_EvtWriter_MpiIsend(writer, NULL, item->time, receiver, communicator, message->tag,
                                message->bytes, request);
    else if (item->role.kind == ROLE_SEND_DONE && !blocking_send)
        OTF2_EvtWriter_MpiIsendComplete(writer, NULL, item->time, request);
    else if (item->role.kind == ROLE_POSTED && !blocking_receive)
        OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, item->time, request + 1);
    else if (item->role.kind == ROLE_RECEIVED && blocking_receive)
        OTF2_EvtWriter_MpiRecv(writer, NULL, item->time, sender, communicator, message->tag,
                               message->bytes);
    else if (item->role.kind == ROLE_RECEIVED)
        OTF2_EvtWriter_MpiIrecv(writer, NULL, item->time, sender, communicator, message->tag,
                                message->bytes, request + 1);
}

static void put_collective(struct export *export, OTF2_EvtWriter *writer, const struct item *item)
{
    static const OTF2_CollectiveOp operations[] = {OTF2_COLLECTIVE_OP_BARRIER,
                                                   OTF2_COLLECTIVE_OP_BCAST,
                                                   OTF2_COLLECTIVE_OP_GATHER,
                                                   OTF2_COLLECTIVE_OP_GATHERV,
                                                   OTF2_COLLECTIVE_OP_SCATTER,
                                                   OTF2_COLLECTIVE_OP_SCATTERV,
                                                   OTF2_COLLECTIVE_OP_ALLGATHER,
                                                   OTF2_COLLECTIVE_OP_ALLGATHERV,
                                                   OTF2_COLLECTIVE_OP_ALLTOALL,
                                                   OTF2_COLLECTIVE_OP_ALLTOALLV,
                                                   OTF2_COLLECTIVE_OP_ALLTOALLW,
                                                   OTF2_COLLECTIVE_OP_ALLREDUCE,
                                                   OTF2_COLLECTIVE_OP_REDUCE,
                                                   OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
                                                   OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
                                                   OTF2_COLLECTIVE_OP_SCAN,
                                                   OTF2_COLLECTIVE_OP_EXSCAN,
                                                   OTF2_COLLECTIVE_OP_CREATE_HANDLE,
                                                   OTF2_COLLECTIVE_OP_CREATE_HANDLE,
                                                   OTF2_COLLECTIVE_OP_DESTROY_HANDLE};
    const struct member *member = &export->exchange.members.items[item->role.index];
    const struct collective *collective = &export->exchange.collectives.items[member->collective];

    if (!collective->blocking || collective->operation >= COUNT_OF(operations))
        return;
    if (item->role.kind == ROLE_STARTED)
        OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, item->time);
    else
        OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, item->time, operations[collective->operation],
                                        reference(&((struct archive *)export->state)->communicators,
                                                  collective->communicator, 0),
                                        rank_in(export, collective->communicator, collective->root),
                                        member->sent, member->received);
}

static void put(struct export *export, const struct item *item)
{
    struct archive *archive = export->state;
    OTF2_EvtWriter *writer = archive->locations.items[item->thread].writer;
    bool sample = item->type == ITEM_SAMPLE;

    if (archive->failed)
        return;
    if (item->type == ITEM_BEGIN || item->type == ITEM_MARK)
        OTF2_EvtWriter_Enter(writer, NULL, item->time, item->name);
    if (item->type == ITEM_END || item->type == ITEM_MARK)
        OTF2_EvtWriter_Leave(writer, NULL, item->time, item->name);
    if (item->type == ITEM_SPAN_BEGIN || item->type == ITEM_SPAN_END)
        put_span(export, archive, item);
    if (item->type == ITEM_VALUE || sample) {
        OTF2_MetricValue value = sample ? (OTF2_MetricValue){.signed_int = (int64_t)item->value}
                                        : (OTF2_MetricValue){.floating_point = (double)item->value};
        OTF2_EvtWriter_Metric(writer, NULL, item->time,
                              reference(&archive->metrics, item->name, sample), 1,
                              &(OTF2_Type){sample ? OTF2_TYPE_INT64 : OTF2_TYPE_DOUBLE}, &value);
    }
    if (item->type >= ITEM_SEND)
        (item->role.kind >= ROLE_STARTED ? put_collective : put_message)(export, writer, item);
}

static void close_locations(struct archive *archive)
{
    EACH (location, &archive->locations) {
        OTF2_EvtWriter_GetNumberOfEvents(location->writer, &location->events);
        OTF2_Archive_CloseEvtWriter(archive->archive, location->writer);
    }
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
        close_locations(archive);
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
    free(archive->locations.items);
    free(archive->free_locations);
    free(archive);
    return error;
}

const struct format otf2_format = {"otf2", true, spell, start, put, finish, false};
