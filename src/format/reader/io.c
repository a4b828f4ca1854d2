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

int file_descriptor(struct trace_file *file)
{
    if (file->fd >= 0)
        return file->fd;
    struct reader *reader = file->reader;
    struct stat status;
    struct trace_file **oldest = &reader->open_files[reader->opens++ % READER_DESCRIPTORS];

    if (*oldest) {
        close((*oldest)->fd);
        (*oldest)->fd = -1;
        *oldest = NULL;
    }
    /* Without O_NONBLOCK, a pipe with a trace's name would hang the reader. */
    file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0)
        return file_failed(file, -errno);
    *oldest = file;
    if (fstat(file->fd, &status))
        return file_failed(file, -errno);
    file->stored_size = status.st_size;
    int error = S_ISREG(status.st_mode) ? file_find_packing(file) : 0;
    return error ? error : file->fd;
}

ssize_t file_read(struct trace_file *file, void *buffer, size_t size, uint64_t offset)
{
    int fd = file_descriptor(file);

    if (fd < 0)
        return fd;
    return (file->is_packed ? file_read_packed : file_read_stored)(file, buffer, size, offset);
}

ssize_t file_read_stored(struct trace_file *file, void *buffer, size_t size, uint64_t offset)
{
    size_t done = 0;

    while (done < size) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(file->fd, (char *)buffer + done, size - done, offset + done));
        if (got < 0)
            return file_failed(file, -errno);
        if (got == 0)
            break;
        done += got;
    }
    return done;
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
