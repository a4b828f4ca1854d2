/* Packs a file, as packed.h describes, with several threads. */
#include <errno.h>
#include <stdbool.h>

#include "format/packed.h"

#ifdef HAVE_ZSTD
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/signals.h"

/* A file that is younger than this has hardly reached the disk yet. */
#define UNSYNCED_NS UINT64_C(5000000000)

enum {
    BATCH_PIECES = 16,
    PACKERS_MAX = 16,
    LEVEL = 1
};

/* Threads take batches of pieces in turn, and store them in that order. */
struct pack_state {
    int in, out;
    uint64_t pieces;
    pthread_mutex_t mutex;
    pthread_cond_t turn;
    uint64_t taken, stored; /* pieces */
    uint64_t end;           /* of what is stored */
    int error;
};

struct piece_batch {
    uint64_t first, count;
    uint64_t ends[BATCH_PIECES]; /* in `packed` */
    uint32_t words[PIECE_WORDS];
    uint8_t planes[4][PIECE_WORDS];
    uint8_t packed[BATCH_PIECES * PACKED_PIECE_MAX];
};

static void split_words(struct piece_batch *batch)
{
    const uint8_t *bytes = (const uint8_t *)batch->words;

    for (size_t i = 0; i < PIECE_WORDS; i++) {
        batch->planes[0][i] = bytes[4 * i];
        batch->planes[1][i] = bytes[4 * i + 1];
        batch->planes[2][i] = bytes[4 * i + 2];
        batch->planes[3][i] = bytes[4 * i + 3];
    }
}

static bool is_interrupted(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

static int pack_batch(struct piece_batch *batch, int in, ZSTD_CCtx *context)
{
    uint64_t end = 0;

    if (is_interrupted())
        return -EINTR;
    for (uint64_t i = 0; i < batch->count; i++) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(in, batch->words, PIECE_SIZE, (off_t)(batch->first + i) * PIECE_SIZE));
        if (got <= 0)
            return got ? -errno : -EIO;
        memset((char *)batch->words + got, 0, PIECE_SIZE - got);
        split_words(batch);
        size_t size = ZSTD_compress2(context, batch->packed + end, PACKED_PIECE_MAX, batch->planes,
                                     PIECE_SIZE);
        if (ZSTD_isError(size))
            return -ENOMEM;
        end += size;
        batch->ends[i] = end;
    }
    return 0;
}

static int store_batch(struct pack_state *state, struct piece_batch *batch)
{
    int error = tare_write_quietly_at(state->out, batch->packed, batch->ends[batch->count - 1],
                                      (off_t)state->end);

    for (uint64_t i = 0; i < batch->count; i++)
        batch->ends[i] += state->end;
    state->end = batch->ends[batch->count - 1];
    if (error)
        return error;
    return tare_write_quietly_at(state->out, batch->ends, batch->count * sizeof(uint64_t),
                                 (off_t)piece_entry(batch->first + 1));
}

static void pack_batches(struct pack_state *state, struct piece_batch *batch, ZSTD_CCtx *context)
{
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
    pthread_mutex_lock(&state->mutex);
    while (!state->error && state->taken < state->pieces) {
        batch->first = state->taken;
        batch->count = MIN(BATCH_PIECES, state->pieces - batch->first);
        state->taken += batch->count;
        pthread_mutex_unlock(&state->mutex);
        int error = pack_batch(batch, state->in, context);
        pthread_mutex_lock(&state->mutex);
        while (state->stored != batch->first)
            pthread_cond_wait(&state->turn, &state->mutex);
        if (!state->error)
            state->error = error ? error : store_batch(state, batch);
        state->stored += batch->count;
        pthread_cond_broadcast(&state->turn);
    }
    pthread_mutex_unlock(&state->mutex);
}

static void *run_packer(void *state)
{
    struct piece_batch *batch = malloc(sizeof *batch);
    ZSTD_CCtx *context = ZSTD_createCCtx();

    if (batch && context)
        pack_batches(state, batch, context);
    ZSTD_freeCCtx(context);
    free(batch);
    return NULL;
}

static int pack_pieces(struct pack_state *state)
{
    pthread_t helpers[PACKERS_MAX];
    cpu_set_t cpus;
    uint64_t wanted = sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : CPU_COUNT(&cpus);
    uint64_t started = 0;

    wanted = MIN(MIN(wanted, PACKERS_MAX), state->pieces / BATCH_PIECES);
    while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, run_packer, state))
        started++;
    run_packer(state);
    while (started)
        pthread_join(helpers[--started], NULL);
    if (state->error)
        return state->error;
    return state->stored == state->pieces ? 0 : -ENOMEM; /* no thread had memory to work with */
}

static int write_packed(int in, int out, struct packed_header start)
{
    uint64_t pieces = pieces_in(start.size), first = piece_entry(pieces + 1);
    struct pack_state state = {.in = in,
                               .out = out,
                               .pieces = pieces,
                               .mutex = PTHREAD_MUTEX_INITIALIZER,
                               .turn = PTHREAD_COND_INITIALIZER,
                               .end = first};

    start.header.features |= FEATURE_PACKED;
    int error = tare_write_quietly_at(out, &start, sizeof start, 0);
    if (!error)
        error = tare_write_quietly_at(out, &first, sizeof first, (off_t)piece_entry(0));
    return error ? error : pack_pieces(&state);
}

static int replace(const char *path, int in, const struct stat *status, struct trace_header header,
                   bool is_new)
{
    char *draft;

    if (asprintf(&draft, "%s" PACKING_SUFFIX, path) < 0)
        return -ENOMEM;
    /* O_EXCL leaves the file to another recorder that is at it. */
    int out = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & 0777);
    if (out < 0) {
        int cause = errno;
        free(draft);
        return -cause;
    }
    int error = write_packed(in, out, (struct packed_header){header, status->st_size});
    /* A file that may be on the disk must not be replaced by one that is not. */
    if (!error && !is_new && clock_ns(CLOCK_REALTIME) - header.realtime_ns > UNSYNCED_NS &&
        fdatasync(out) != 0)
        error = -errno;
    if (close(out) != 0 && !error)
        error = -errno;
    if (!error && rename(draft, path) != 0)
        error = -errno;
    if (error)
        unlink(draft);
    free(draft);
    return error;
}

static int pack(const char *path, bool is_new)
{
    struct trace_header header;
    struct stat status;
    int error = 0, in = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

    if (in < 0)
        return -errno;
    if (fstat(in, &status) != 0 || read(in, &header, sizeof header) != sizeof header)
        error = -EIO;
    else if (header.version == TRACE_VERSION && !(header.features & FEATURE_PACKED))
        error = replace(path, in, &status, header, is_new);
    close(in);
    return error;
}
#else
static int pack(const char *path, bool is_new)
{
    (void)path;
    (void)is_new;
    return -ENOTSUP;
}
#endif

int trace_pack(const char *path)
{
    return pack(path, false);
}

int trace_pack_new(const char *path)
{
    return pack(path, true);
}
