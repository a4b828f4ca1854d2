/* The functions of writer.h for a whole file: creating it, its names and its header. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/chunk.h"
#include "format/code_file.h"
#include "format/stream.h"

/* O_EXCL needs no lock, and keeps ranks with equal host name and pid apart. */
static int create(struct tare_file *file, const struct trace_header *header)
{
    struct trace_header complete = *header;
    int fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0)
        return -errno;
    file->identity = descriptor_identity(fd);
    close(fd);
    memcpy(complete.magic, TRACE_MAGIC, sizeof complete.magic);
    complete.byte_order = TRACE_BYTE_ORDER;
    complete.version = TRACE_VERSION;
    int error = chunk_create_header(file, &complete);
    if (error) {
        chunk_release_header(file);
        unlink(file->path);
        return error;
    }
    tare_stream_open(&file->definitions, file, 0, 0);
    return 0;
}

int tare_file_create(struct tare_file *file, const char *folder, const struct trace_header *header,
                     uint64_t max_size)
{
    char host[sizeof header->host], number[16] = "";
    const char *suffix = header->flags & FILE_CODE ? CODE_SUFFIX : TRACE_SUFFIX;

    *file = (struct tare_file){.fd = -1, .max_size = max_size};
    snprintf(host, sizeof host, "%s", header->host[0] ? header->host : "host");
    for (char *byte = host; *byte; byte++)
        if (*byte == '/' || (*byte == '.' && byte == host))
            *byte = '_';
    for (int attempt = 2;; attempt++) {
        if (snprintf(file->path, sizeof file->path, "%s/%s.%d%s%s", folder, host, header->pid,
                     number, suffix) >= (int)sizeof file->path)
            return -ENAMETOOLONG;
        int error = create(file, header);
        if (error != -EEXIST)
            return error;
        snprintf(number, sizeof number, ".%d", attempt);
    }
}

int tare_file_create_as(struct tare_file *file, const char *path, const struct trace_header *header)
{
    *file = (struct tare_file){.fd = -1};
    if (snprintf(file->path, sizeof file->path, "%s", path) >= (int)sizeof file->path)
        return -ENAMETOOLONG;
    return create(file, header);
}

int tare_file_reopen(struct tare_file *file, const char *path, const struct trace_header *header,
                     uint64_t max_size)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return -errno;
    *file = (struct tare_file){.fd = -1,
                               .identity = path_identity(path),
                               .max_size = max_size,
                               .reserved = roundup(status.st_size, getpagesize())};
    snprintf(file->path, sizeof file->path, "%s", path);
    tare_stream_open(&file->definitions, file, 0, 0);
    return chunk_copy_header(file, header);
}

static int define(struct tare_file *file, unsigned type, const void *head, size_t head_size,
                  const char *first, const char *second)
{
    size_t first_size = strnlen(first, TRACE_TEXT_MAX);
    size_t second_size = strnlen(second, TRACE_TEXT_MAX);
    size_t size = head_size + first_size + 1 + second_size + 1;
    char *payload = (char *)stream_reserve(&file->definitions, 0, size);

    if (!payload)
        return -(int)file->header->stop_cause;
    /* A new chunk is all zero, which ends both texts. */
    memcpy(payload, head, head_size);
    memcpy(payload + head_size, first, first_size);
    memcpy(payload + head_size + first_size + 1, second, second_size);
    stream_commit(&file->definitions, type, 0, size);
    return 0;
}

int tare_file_define(struct tare_file *file, struct trace_definition definition, const char *name,
                     const char *unit)
{
    return define(file, TRACE_NAME, &definition, sizeof definition, name, unit ? unit : "");
}

int tare_file_property(struct tare_file *file, const char *key, const char *value)
{
    return define(file, TRACE_PROPERTY, "", 0, key, value);
}

void tare_file_anchor(struct tare_file *file, struct trace_anchor anchor)
{
    uint32_t spare = !file->header->latest_index;

    file->header->latest[spare] = anchor;
    /* Release: the slot is whole before it is in use. */
    __atomic_store_n(&file->header->latest_index, spare, __ATOMIC_RELEASE);
}

void tare_file_set_rank(struct tare_file *file, int32_t rank, int32_t ranks)
{
    file->header->ranks = ranks;
    file->header->rank = rank;
}

void tare_file_note_span(struct tare_file *file)
{
    __atomic_fetch_and(&file->header->flags, ~FILE_NO_SPANS, __ATOMIC_RELAXED);
}

void tare_file_set_end(struct tare_file *file, uint64_t ticks)
{
    file->header->end_ticks = ticks;
}

void tare_control_switch(uint32_t *control, uint32_t off, uint32_t on)
{
    uint32_t before = __atomic_load_n(control, __ATOMIC_RELAXED), after;

    do {
        after = (before | off) & ~on;
    } while (after != before &&
             !__atomic_compare_exchange_n(control, &before, after + CONTROL_EPOCH, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

int tare_file_switch(int fd, uint32_t off, uint32_t on)
{
    struct trace_header *header =
        mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (header == MAP_FAILED)
        return -errno;
    tare_control_switch(&header->control, off, on);
    munmap(header, sizeof *header);
    return 0;
}

int tare_file_flush(struct tare_file *file)
{
    tare_stream_flush(&file->definitions);
    return chunk_store_header(file);
}

bool tare_file_is_deleted(const struct tare_file *file)
{
    struct stat status;

    return descriptor_is(file->fd, file->identity) && fstat(file->fd, &status) == 0 &&
           status.st_nlink == 0;
}

int tare_file_close(struct tare_file *file)
{
    tare_stream_close(&file->definitions);
    chunk_store_header(file);
    int error = -(int)file->header->stop_cause;
    chunk_release_header(file);
    return error;
}

void tare_file_abandon(struct tare_file *file)
{
    chunk_release_header(file);
}
