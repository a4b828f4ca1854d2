/* Reads the bytes of any number of files through a few descriptors, which it closes in turn. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/reader/private.h"

static int open_once(struct trace_file *file)
{
    struct stat status;

    /* Without O_NONBLOCK, a pipe with a trace's name would hang the reader. */
    file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 || fstat(file->fd, &status))
        return cannot_read(file->path, -errno);
    file->stored_size = status.st_size;
    return S_ISREG(status.st_mode) ? file_find_packing(file) : 0;
}

static void close_file(struct trace_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

/* On NFS, a file is gone once another node has put the packed copy in its place. */
static int reopen(struct trace_file *file)
{
    close_file(file);
    return open_once(file);
}

static int ensure_open(struct trace_file *file)
{
    if (file->fd >= 0)
        return 0;
    struct reader *reader = file->reader;
    struct trace_file **oldest = &reader->open_files[reader->opens++ % READER_DESCRIPTORS];

    if (*oldest)
        close_file(*oldest);
    *oldest = file;
    int error = open_once(file);
    return error == -ESTALE ? reopen(file) : error;
}

int file_status(struct trace_file *file, struct stat *status)
{
    int error = ensure_open(file);

    if (error || fstat(file->fd, status) == 0)
        return error;
    if (errno != ESTALE)
        return cannot_read(file->path, -errno);
    error = reopen(file);
    if (error)
        return error;
    return fstat(file->fd, status) ? cannot_read(file->path, -errno) : 0;
}

static ssize_t read_fully(int fd, void *buffer, size_t size, uint64_t offset)
{
    size_t done = 0;

    while (done < size) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, (char *)buffer + done, size - done, offset + done));
        if (got < 0)
            return -errno;
        if (got == 0)
            break;
        done += got;
    }
    return done;
}

ssize_t file_read_stored(struct trace_file *file, void *buffer, size_t size, uint64_t offset)
{
    assert(file->fd >= 0);
    ssize_t got = read_fully(file->fd, buffer, size, offset);

    return got < 0 ? cannot_read(file->path, (int)got) : got;
}

ssize_t file_read(struct trace_file *file, void *buffer, size_t size, uint64_t offset)
{
    int error = ensure_open(file);

    if (!error && !file->is_packed) {
        ssize_t got = read_fully(file->fd, buffer, size, offset);
        if (got != -ESTALE)
            return got < 0 ? cannot_read(file->path, (int)got) : got;
        error = reopen(file);
    }
    if (error)
        return error;
    if (file->is_packed)
        return file_read_packed(file, buffer, size, offset);
    return file_read_stored(file, buffer, size, offset);
}
