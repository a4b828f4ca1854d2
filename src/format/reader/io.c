#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "format/reader/private.h"

enum {
    PROGRESS_DELAY_NS = 500000000,
    PROGRESS_PERIOD_NS = 100000000,
};

int file_corrupt(const struct trace_file *file, uint64_t offset, const char *cause)
{
    progress_hide(&file->reader->progress);
    tare_log("%s is corrupt at byte %" PRIu64 ": %s", file->path, offset, cause);
    return -EBADMSG;
}

int file_failed(const struct trace_file *file, int error)
{
    progress_hide(&file->reader->progress);
    tare_log("cannot read %s: %s", file->path, tare_error_text(error));
    return error;
}

int reader_out_of_memory(struct reader *reader)
{
    progress_hide(&reader->progress);
    tare_log("cannot read %s: %s", reader->path, tare_error_text(ENOMEM));
    return -ENOMEM;
}

static int open_file(struct trace_file *file)
{
    struct stat status;

    /* Without O_NONBLOCK, a pipe with a trace's name would hang the reader. */
    file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 || fstat(file->fd, &status))
        return file_failed(file, -errno);
    file->stored_size = status.st_size;
    return S_ISREG(status.st_mode) ? file_find_packing(file) : 0;
}

static void close_file(struct trace_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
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
    return open_file(file);
}

/* On NFS, an open file is gone once another node has put the packed copy in its place. */
static int reopen(struct trace_file *file)
{
    close_file(file);
    return open_file(file);
}

int file_status(struct trace_file *file, struct stat *status)
{
    int error = ensure_open(file);

    if (error || fstat(file->fd, status) == 0)
        return error;
    if (errno != ESTALE)
        return file_failed(file, -errno);
    if ((error = reopen(file)))
        return error;
    return fstat(file->fd, status) ? file_failed(file, -errno) : 0;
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
    ssize_t got = read_fully(file->fd, buffer, size, offset);

    return got < 0 ? file_failed(file, (int)got) : got;
}

ssize_t file_read(struct trace_file *file, void *buffer, size_t size, uint64_t offset)
{
    int error = ensure_open(file);

    if (!error && !file->is_packed) {
        ssize_t got = read_fully(file->fd, buffer, size, offset);
        if (got != -ESTALE)
            return got < 0 ? file_failed(file, (int)got) : got;
        error = reopen(file);
    }
    if (error)
        return error;
    return (file->is_packed ? file_read_packed : file_read_stored)(file, buffer, size, offset);
}

void progress_add(struct progress *progress, uint64_t bytes)
{
    struct timespec now;

    if (!progress->enabled)
        return;
    uint64_t pass = progress->done / progress->total + 1;
    int percent = 100 * (progress->done % progress->total) / progress->total;

    progress->done += bytes;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t ns = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
    if (!progress->next_ns)
        progress->next_ns = ns + PROGRESS_DELAY_NS;
    if (ns < progress->next_ns)
        return;
    fprintf(stderr, "\rtare: reading the trace, pass %" PRIu64 ": %d%%\033[K", pass, percent);
    progress->next_ns = ns + PROGRESS_PERIOD_NS;
    progress->shown = true;
}

void progress_hide(struct progress *progress)
{
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
