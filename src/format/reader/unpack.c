/* Reads a packed file as if it were the one that was packed, so that offsets stay valid. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/packed.h"
#include "format/reader/private.h"

#ifdef HAVE_ZSTD
#include <zstd.h>

/* The latest piece, of any file. */
struct unpacker {
    ZSTD_DCtx *context;
    const struct trace_file *file;
    uint64_t piece;
    uint8_t packed[PACKED_PIECE_MAX];
    uint8_t planes[4][PIECE_WORDS];
    uint8_t bytes[PIECE_SIZE];
};

static void join_words(struct unpacker *unpacker)
{
    for (size_t i = 0; i < PIECE_WORDS; i++) {
        unpacker->bytes[4 * i] = unpacker->planes[0][i];
        unpacker->bytes[4 * i + 1] = unpacker->planes[1][i];
        unpacker->bytes[4 * i + 2] = unpacker->planes[2][i];
        unpacker->bytes[4 * i + 3] = unpacker->planes[3][i];
    }
}

static int unpack(struct unpacker *unpacker, struct trace_file *file, uint64_t piece)
{
    struct byte_range place = {0};
    ssize_t got = file_read_stored(file, &place, sizeof place, piece_entry(piece));

    if (got < 0)
        return (int)got;
    if (place.end - place.start > PACKED_PIECE_MAX || place.end > file->stored_size)
        return file_corrupt(file, piece_entry(piece), "the list of its packed pieces is damaged");
    got = file_read_stored(file, unpacker->packed, place.end - place.start, place.start);
    if (got < 0)
        return (int)got;
    unpacker->file = NULL;
    if (ZSTD_decompressDCtx(unpacker->context, unpacker->planes, PIECE_SIZE, unpacker->packed,
                            got) != PIECE_SIZE)
        return file_corrupt(file, place.start, "a packed piece is damaged");
    join_words(unpacker);
    unpacker->file = file;
    unpacker->piece = piece;
    return 0;
}

static struct unpacker *unpacker_of(struct reader *reader)
{
    if (!reader->unpacker)
        reader->unpacker = calloc(1, sizeof *reader->unpacker);
    if (reader->unpacker && !reader->unpacker->context)
        reader->unpacker->context = ZSTD_createDCtx();
    return reader->unpacker && reader->unpacker->context ? reader->unpacker : NULL;
}

ssize_t file_read_packed(struct trace_file *file, void *buffer, size_t size, uint64_t offset)
{
    struct unpacker *unpacker = unpacker_of(file->reader);
    uint64_t end = MIN(offset + size, file->unpacked_size), at = offset;

    if (!unpacker)
        return reader_out_of_memory(file->reader);
    while (at < end) {
        uint64_t piece = at / PIECE_SIZE, part = MIN(end, (piece + 1) * PIECE_SIZE) - at;
        if (unpacker->file != file || unpacker->piece != piece) {
            int error = unpack(unpacker, file, piece);
            if (error)
                return error;
        }
        memcpy((char *)buffer + (at - offset), unpacker->bytes + at % PIECE_SIZE, part);
        at += part;
    }
    return (ssize_t)(at - offset);
}

void reader_close_unpacker(struct reader *reader)
{
    if (reader->unpacker)
        ZSTD_freeDCtx(reader->unpacker->context);
    free(reader->unpacker);
}
#else
ssize_t file_read_packed(struct trace_file *file, void *buffer, size_t size, uint64_t offset)
{
    (void)buffer;
    (void)size;
    (void)offset;
    return reader_fail(-ENOTSUP,
                       "%s is packed, and this tare was built without libzstd (libzstd-dev)",
                       file->path);
}

void reader_close_unpacker(struct reader *reader)
{
    (void)reader;
}
#endif

/* It is `size`, but in a truncated file only that of the pieces that are whole. */
static int find_unpacked_size(struct trace_file *file, uint64_t size)
{
    uint64_t whole = 0, most = MIN(pieces_in(size), file->stored_size / sizeof(uint64_t));

    while (whole < most) {
        uint64_t middle = most - (most - whole) / 2, end = UINT64_MAX;
        ssize_t got = file_read_stored(file, &end, sizeof end, piece_entry(middle));
        if (got < 0)
            return (int)got;
        if (got == sizeof end && end <= file->stored_size)
            whole = middle;
        else
            most = middle - 1;
    }
    file->unpacked_size = MIN(size, whole * PIECE_SIZE);
    return 0;
}

int file_find_packing(struct trace_file *file)
{
    struct packed_header start = {0};
    ssize_t got = file_read_stored(file, &start, sizeof start, 0);

    if (got < 0)
        return (int)got;
    file->is_packed = memcmp(start.header.magic, TRACE_MAGIC, sizeof start.header.magic) == 0 &&
                      start.header.byte_order == TRACE_BYTE_ORDER &&
                      start.header.version == TRACE_VERSION &&
                      start.header.features & FEATURE_PACKED;
    return file->is_packed ? find_unpacked_size(file, MIN(start.size, INT64_MAX)) : 0;
}
