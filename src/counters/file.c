#include "counters/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "counters/tree.h"

static struct file *files;

static int open_counter(const char *path)
{
    return descriptor_keep(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

static int create(const char *path, const char *real, struct file **created)
{
    size_t path_size = strlen(path) + 1, real_size = strlen(real) + 1;
    struct stat status;

    if (stat(real, &status) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return FILE_NOT_REGULAR;
    struct file *file = calloc(1, sizeof *file + path_size + real_size);
    int fd = file ? open_counter(real) : -ENOMEM;
    if (fd < 0) {
        free(file);
        return fd;
    }
    memcpy(file->path, path, path_size);
    file->real = memcpy(file->path + path_size, real, real_size);
    file->fd = fd;
    file->identity = descriptor_identity(fd);
    file->next = files;
    *created = files = file;
    return 0;
}

int file_acquire(const char *path, struct file **acquired)
{
    struct path real = path_resolved(path);
    struct file *file = files;

    while (file && strcmp(file->real, real.text) != 0)
        file = file->next;
    int error = file ? 0 : create(path, real.text, &file);
    if (error || !file) {
        file_log_failure(path, error, NULL);
        return error;
    }
    file->users++;
    *acquired = file;
    return 0;
}

void file_release(struct file *file)
{
    struct file **link = &files;

    if (--file->users)
        return;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    descriptor_close(file->fd, file->identity);
    free(file);
}

static bool reopen(struct file *file)
{
    bool ours = descriptor_is(file->fd, file->identity);
    uint64_t present = path_identity(file->real);

    if (!present || (ours && present == file->identity))
        return false;
    int fd = open_counter(file->real);
    if (fd < 0)
        return false;
    present = descriptor_identity(fd);
    /* Odd while it changes, so that no reader takes a value of one file for the other's. */
    bool replaced = present != file->identity;
    file->generation += replaced;
    if (ours) {
        /* Under the same number, which other threads may be about to read. */
        dup3(fd, file->fd, O_CLOEXEC);
        close(fd);
    } else {
        file->fd = fd;
    }
    file->identity = present;
    file->generation += replaced;
    return true;
}

bool file_reopen(struct file *file)
{
    if (atomic_flag_test_and_set(&file->reopening))
        return false;
    bool reopened = reopen(file);
    atomic_flag_clear(&file->reopening);
    return reopened;
}

static const char *remedy_for(int error)
{
    switch (-error) {
    case EACCES:
    case EPERM:
        return "ask an administrator for read access, or run as root";
    case EMFILE:
    case ENFILE:
        return "each counter file needs a descriptor: raise `ulimit -n`, or add fewer events";
    case ENOMEM:
        return "free some memory, or add fewer events";
    case ENOENT:
    case ENODEV:
    case ENOTDIR:
        return "its device is absent or was removed; `tare list` shows what is there";
    case EBADF:
        return "the program closed tare's descriptor; leave it open";
    default:
        return "the driver does not serve it now: check the device, or leave this event out";
    }
}

void file_log_failure(const char *path, int error, const char *text)
{
    text = text ? text : "";
    if (error == FILE_OUTSIDE_ROOT)
        tare_log("%s lies outside %s; give a path that is relative to it and stays inside", path,
                 tare_sysfs_root());
    else if (error == FILE_NOT_REGULAR)
        tare_log("%s is not a regular file; name a file that holds one number", path);
    else if (error == FILE_NO_NUMBER && !text[strspn(text, " \t\r\n")])
        tare_log("%s is empty; the device has no such counter, so leave this event out", path);
    else if (error == FILE_NO_NUMBER)
        tare_log("%s holds \"%.*s\" and not the number wanted (%s); leave this event out", path,
                 (int)strnlen(text, strcspn(text, "\r\n") < 40 ? strcspn(text, "\r\n") : 40), text,
                 *text == '-' ? "only a gauge can be negative" : "a whole one, of 64 bits");
    else
        tare_log("cannot read %s: %s; %s", path, tare_error_text(error), remedy_for(error));
}
