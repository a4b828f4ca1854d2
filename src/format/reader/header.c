/* Reads and checks a file's header, and gives the file its process. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/reader/private.h"

/* No real clock lies outside these. */
#define NS_PER_TICK_MIN 1e-4
#define NS_PER_TICK_MAX 1e6
#define REALTIME_NS_MAX (INT64_MAX / 4 * 3)

static int refuse(const struct trace_file *file, const char *cause)
{
    return reader_fail(-ENOTSUP, "%s %s", file->path, cause);
}

/* 0 if the anchors make no sense. A file with only one anchor counts in ns. */
static double ns_per_tick(const struct trace_header *header)
{
    struct trace_anchor first = header->first, latest = header->latest[header->latest_index];

    if ((!latest.ticks && !latest.ns) || (latest.ticks == first.ticks && latest.ns == first.ns))
        return 1;
    if (latest.ticks <= first.ticks || latest.ns <= first.ns)
        return 0;
    double rate = (double)(latest.ns - first.ns) / (double)(latest.ticks - first.ticks);
    return rate >= NS_PER_TICK_MIN && rate <= NS_PER_TICK_MAX ? rate : 0;
}

static int check_header(const struct trace_file *file, const struct trace_header *header)
{
    if (header->byte_order == __builtin_bswap32(TRACE_BYTE_ORDER))
        return refuse(file, "was recorded with the other byte order; read it on such a machine");
    if (header->byte_order != TRACE_BYTE_ORDER || !header->version)
        return file_corrupt(file, 0, "the header has no byte order or no version");
    if (header->version > TRACE_VERSION || header->features & ~FEATURE_STEPS)
        return refuse(file, "is in a newer version of the trace format; it needs a newer tare");
    if (header->header_size < sizeof *header || header->header_size > TRACE_CHUNK_MAX)
        return file_corrupt(file, 0, "the header's size is impossible");
    if (header->latest_index >= COUNT_OF(header->latest) || !ns_per_tick(header) ||
        header->sync_count > COUNT_OF(header->syncs) || header->realtime_ns > REALTIME_NS_MAX)
        return file_corrupt(file, 0, "the header's clock readings are impossible");
    return 0;
}

static int find_size(struct trace_file *file)
{
    struct stat status;
    int error = file_status(file, &status);

    if (error)
        return error;
    if (!S_ISREG(status.st_mode))
        return refuse(file, "is not a regular file, as a trace's must be");
    file->size = file->is_packed ? file->unpacked_size : (uint64_t)status.st_size;
    if (file->size / TRACE_BLOCK > UINT32_MAX)
        return refuse(file, "is larger than the 16 TiB that tare can read");
    file->reader->trace.bytes += status.st_size - file->counted_size;
    file->counted_size = status.st_size;
    return 0;
}

int file_adopt_header(struct trace_file *file, const struct trace_header *header)
{
    struct trace *trace = &file->reader->trace;

    if (!file->has_process) {
        if (ARRAY_EXTEND(&trace->processes, trace->processes.count + 1))
            return reader_out_of_memory(file->reader);
        file->has_process = true;
        file->process = trace->processes.count - 1;
        file->scanned = roundup(header->header_size, TRACE_BLOCK);
    }
    struct trace_process *process = process_of(file);
    process->file = file;
    process->path = file->path;
    process->header = *header;
    process->header.host[sizeof header->host - 1] = '\0';
    process->is_packed = file->is_packed;
    process->truncated = file->size < header->size;
    file->ends_below = header->features & FEATURE_STEPS ? WORD_STEP : WORD_BEGIN;
    file->has_ops = header->version > 1;
    file->first_ticks = header->first.ticks;
    file->ns_per_tick = ns_per_tick(header);
    return 0;
}

int file_read_header(struct trace_file *file)
{
    static const struct trace_header unwritten;
    struct trace_header header = {0};
    int error = find_size(file);

    if (error)
        return error;
    ssize_t got = file_read(file, &header, sizeof header, 0);
    if (got < 0)
        return got;
    if (memcmp(&header, &unwritten, sizeof header) == 0 && file->size <= TRACE_BLOCK)
        return 0;
    if (memcmp(header.magic, TRACE_MAGIC, MIN((size_t)got, sizeof header.magic)) != 0)
        return reader_fail(-EBADMSG, "%s is not a tare trace", file->path);
    if ((size_t)got < sizeof header)
        return 0;
    error = check_header(file, &header);
    if (error)
        return error;
    /* A growing file is measured again, so that it is never shorter than its header says. */
    error = find_size(file);
    if (error)
        return error;
    return file_adopt_header(file, &header);
}

bool trace_peek(const char *path, struct trace_header *header)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return false;
    bool whole = read(fd, header, sizeof *header) == sizeof *header && header->host[0];
    close(fd);
    return whole;
}
