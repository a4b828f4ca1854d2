#include "format/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/signals.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static size_t whole_pages(size_t size)
{
    size_t page = getpagesize();

    return (size + page - 1) & -page;
}

/* Opens the file again if the program has closed our descriptor, or reused its number. */
static int descriptor(struct tare_file *file)
{
    int fd = __atomic_load_n(&file->fd, __ATOMIC_RELAXED);

    if (descriptor_is(fd, file->identity))
        return fd;
    fd = descriptor_keep(open(file->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (fd < 0)
        return fd;
    if (!descriptor_is(fd, file->identity)) {
        close(fd);
        return -ESTALE;
    }
    __atomic_store_n(&file->fd, fd, __ATOMIC_RELAXED);
    return fd;
}

/* Writes `data`, or zeros for NULL. */
static int write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    static char zeros[TRACE_CHUNK_MAX];

    return tare_write_quietly_at(fd, data ? data : zeros, size, (off_t)offset);
}

int chunk_note_failure(struct tare_file *file, int error)
{
    uint32_t none = 0;

    if (error)
        __atomic_compare_exchange_n(&file->header->stop_cause, &none, -error, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return error;
}

/* Knowing RLIMIT_FSIZE lets a smaller chunk use what is left of it. */
static bool fits(const struct tare_file *file, uint64_t end)
{
    struct rlimit limit;

    return (!file->max_size || end <= file->max_size) &&
           (getrlimit(RLIMIT_FSIZE, &limit) != 0 || end <= limit.rlim_cur);
}

static int reserve(struct tare_file *file, size_t size, uint64_t *offset)
{
    *offset = __atomic_load_n(&file->reserved, __ATOMIC_RELAXED);
    do {
        if (!fits(file, *offset + size))
            return -EFBIG;
    } while (!__atomic_compare_exchange_n(&file->reserved, offset, *offset + size, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return 0;
}

/* Takes the next `size` bytes of the file, and returns a descriptor or an error. Writing zeros
 * allocates the space, so a full disk is an error here and no SIGBUS later. It also fills the page
 * cache in large pieces, which is cheaper than faulting fallocate's pages in. */
static int claim(struct tare_file *file, size_t size, uint64_t *offset)
{
    int fd = descriptor(file);

    if (fd < 0)
        return fd;
    int error = reserve(file, size, offset);
    if (!error)
        error = write_at(fd, NULL, size, *offset);
    return error ? error : fd;
}

static void *map(int fd, bool shared, size_t size, uint64_t offset)
{
    void *memory =
        shared ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset)
               : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_POPULATE_WRITE);
    return memory;
}

static int store(struct tare_file *file, const void *memory, size_t size, uint64_t offset)
{
    if (file->header->flags & FILE_MAPPED)
        return 0;
    int fd = descriptor(file);
    return chunk_note_failure(file, fd < 0 ? fd : write_at(fd, memory, size, offset));
}

int chunk_append(struct tare_chunk *chunk, struct tare_file *file, struct trace_chunk header)
{
    uint32_t magic = header.magic;

    header.size = whole_pages(header.size);
    int fd = claim(file, header.size, &chunk->offset);
    if (fd < 0)
        return fd;
    chunk->memory = map(fd, file->header->flags & FILE_MAPPED, header.size, chunk->offset);
    if (!chunk->memory)
        return -errno;
    header.magic = 0;
    *chunk->memory = header;
    /* Release: a live reader that sees the magic sees the rest of the header. */
    __atomic_store_n(&chunk->memory->magic, magic, __ATOMIC_RELEASE);

    uint64_t end = chunk->offset + header.size;
    uint64_t size = __atomic_load_n(&file->header->size, __ATOMIC_RELAXED);
    while (size < end && !__atomic_compare_exchange_n(&file->header->size, &size, end, true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return 0;
}

void chunk_store(const struct tare_chunk *chunk, struct tare_file *file)
{
    if (chunk->memory)
        store(file, chunk->memory, chunk->memory->size, chunk->offset);
}

void chunk_release(struct tare_chunk *chunk, struct tare_file *file)
{
    chunk_store(chunk, file);
    if (chunk->memory)
        munmap(chunk->memory, chunk->memory->size);
    chunk->memory = NULL;
}

int chunk_create_header(struct tare_file *file, const struct trace_header *header)
{
    size_t size = whole_pages(sizeof *header);
    uint64_t offset;
    int fd = claim(file, size, &offset);

    if (fd < 0)
        return fd;
    struct trace_header *shared = header->flags & FILE_MAPPED ? map(fd, true, size, 0) : NULL;
    file->header = shared ? shared : map(fd, false, size, 0);
    if (!file->header)
        return -errno;
    *file->header = *header;
    file->header->size = file->header->header_size = size;
    if (!shared)
        file->header->flags &= ~FILE_MAPPED;
    return chunk_store_header(file);
}

int chunk_copy_header(struct tare_file *file, const struct trace_header *header)
{
    size_t size = whole_pages(sizeof *header);

    file->header = map(-1, false, size, 0);
    if (!file->header)
        return -errno;
    *file->header = *header;
    file->header->header_size = size;
    file->header->flags &= ~FILE_MAPPED;
    file->is_reopened = true;
    return 0;
}

int chunk_store_header(struct tare_file *file)
{
    return file->is_reopened ? 0 : store(file, file->header, sizeof *file->header, 0);
}

void chunk_release_header(struct tare_file *file)
{
    if (file->header)
        munmap(file->header, file->header->header_size);
    descriptor_close(file->fd, file->identity);
    file->header = NULL;
}
