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

#define UNSYNCED_NS UINT64_C(5000000000)

enum {
    BATCH_PIECES = 16,
    PACKERS_MAX = 16,
    LEVEL = 1
};

/* Threads take batches of pieces in turn, and store them in that order. */
struct packing {
    int in, out;
    uint64_t pieces;
    pthread_mutex_t mutex;
    pthread_cond_t turn;
    uint64_t taken, stored; /* pieces */
    uint64_t end;           /* of what is stored */
    int error;
};

struct batch {
    uint64_t first, count;
    uint64_t ends[BATCH_PIECES]; /* in `packed` */
    uint32_t words[PIECE_WORDS];
    uint8_t planes[4][PIECE_WORDS];
    uint8_t packed[BATCH_PIECES * PACKED_PIECE_MAX];
};

static void split_words(struct batch *batch)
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

static int pack_batch(struct batch *batch, int in, ZSTD_CCtx *context)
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
        batch->ends[i] = end += size;
    }
    return 0;
}

static int store_batch(struct packing *packing, struct batch *batch)
{
    int error = tare_write_quietly_at(packing->out, batch->packed, batch->ends[batch->count - 1],
                                      (off_t)packing->end);

    for (uint64_t i = 0; i < batch->count; i++)
        batch->ends[i] += packing->end;
    packing->end = batch->ends[batch->count - 1];
    return error ? error
                 : tare_write_quietly_at(packing->out, batch->ends, batch->count * sizeof(uint64_t),
                                         (off_t)piece_entry(batch->first + 1));
}

static void pack_batches(struct packing *packing, struct batch *batch, ZSTD_CCtx *context)
{
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
    pthread_mutex_lock(&packing->mutex);
    while (!packing->error && packing->taken < packing->pieces) {
        batch->first = packing->taken;
        packing->taken += batch->count = MIN(BATCH_PIECES, packing->pieces - batch->first);
        pthread_mutex_unlock(&packing->mutex);
        int error = pack_batch(batch, packing->in, context);
        pthread_mutex_lock(&packing->mutex);
        while (packing->stored != batch->first)
            pthread_cond_wait(&packing->turn, &packing->mutex);
        if (!packing->error)
            packing->error = error ? error : store_batch(packing, batch);
        packing->stored += batch->count;
        pthread_cond_broadcast(&packing->turn);
    }
    pthread_mutex_unlock(&packing->mutex);
}

static void *run_packer(void *packing)
{
    struct batch *batch = malloc(sizeof *batch);
    ZSTD_CCtx *context = ZSTD_createCCtx();

    if (batch && context)
        pack_batches(packing, batch, context);
    ZSTD_freeCCtx(context);
    free(batch);
    return NULL;
}

static int pack_pieces(struct packing *packing)
{
    pthread_t helpers[PACKERS_MAX];
    cpu_set_t cpus;
    uint64_t wanted = sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : CPU_COUNT(&cpus), started = 0;

    wanted = MIN(MIN(wanted, PACKERS_MAX), packing->pieces / BATCH_PIECES);
    while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, run_packer, packing))
        started++;
    run_packer(packing);
    while (started)
        pthread_join(helpers[--started], NULL);
    return packing->error || packing->stored == packing->pieces ? packing->error : -ENOMEM;
}

static int write_packed(int in, int out, struct packed_header start)
{
    uint64_t pieces = pieces_in(start.size), first = piece_entry(pieces + 1);
    struct packing packing = {
        in, out, pieces, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .end = first};

    start.header.features |= FEATURE_PACKED;
    int error = tare_write_quietly_at(out, &start, sizeof start, 0);
    if (!error)
        error = tare_write_quietly_at(out, &first, sizeof first, (off_t)piece_entry(0));
    return error ? error : pack_pieces(&packing);
}

static int replace(const char *path, int in, const struct stat *status, struct trace_header header,
                   bool is_new)
{
    char *draft;

    if (asprintf(&draft, "%s" PACKING_SUFFIX, path) < 0)
        return -ENOMEM;
    /* O_EXCL leaves the file to another recorder that is at it. */
    int out = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & 0777);
    int error =
        out < 0 ? -errno : write_packed(in, out, (struct packed_header){header, status->st_size});
    /* What is older than a few seconds may be on the disk, and must not be replaced by what is not.
     */
    if (!error && !is_new && clock_ns(CLOCK_REALTIME) - header.realtime_ns > UNSYNCED_NS &&
        fdatasync(out) != 0)
        error = -errno;
    if (out >= 0 && close(out) != 0 && !error)
        error = -errno;
    if (!error && rename(draft, path) != 0)
        error = -errno;
    if (error && out >= 0)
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
    (void)path, (void)is_new;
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
