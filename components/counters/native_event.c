#include "counters/native_event.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/map.h"
#include "counters/failure.h"
#include "counters/high_descriptor.h"
#include "counters/tree.h"

/* Which entry has a file open: the hash of its real path -> struct event_file *. */
static struct tare_map open_files_by_path;

static int open_counter(const char *path, int wanted_number)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    return fd < 0 ? -errno : high_descriptor_take(fd, wanted_number);
}

static int open_first(struct native_event *event, struct event_file *file, const char *real)
{
    struct stat status;

    if (stat(real, &status) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return FILE_NOT_REGULAR;
    file->real_path = strdup(real);
    int fd = file->real_path ? open_counter(real, -1) : -ENOMEM;
    if (fd < 0) {
        free(file->real_path);
        return fd;
    }
    file->fd = fd;
    file->identity = descriptor_identity(fd);
    file->of_kernel = path_is_sysfs(real);
    file->event = event;
    event->open_files++;

    uint64_t *opener = tare_map_add(&open_files_by_path, tare_hash_text(real), 0);
    if (opener)
        *opener = (uintptr_t)file;
    return 0;
}

static struct event_file *opener_of(const char *real)
{
    const uint64_t *opener = tare_map_find(&open_files_by_path, tare_hash_text(real), 0);
    struct event_file *file = opener ? (struct event_file *)*opener : NULL;

    return file && strcmp(file->real_path, real) == 0 ? file : NULL;
}

int native_event_open(struct native_event *event, size_t index, struct event_file **opened)
{
    struct event_file *file = &event->files.items[index];

    if (!file->users) {
        struct path real = path_resolved(file->term.path);
        struct event_file *other = opener_of(real.text);
        if (other) {
            file = other;
        } else {
            int error = open_first(event, file, real.text);
            if (error)
                return error;
        }
    }
    file->users++;
    *opened = file;
    return 0;
}

void event_file_close(struct event_file *file)
{
    if (--file->users)
        return;
    if (opener_of(file->real_path) == file)
        tare_map_remove(&open_files_by_path, tare_hash_text(file->real_path), 0);
    if (!open_files_by_path.count)
        tare_map_free(&open_files_by_path);
    descriptor_close(file->fd, file->identity);
    high_descriptor_release(file->fd);
    free(file->real_path);
    file->event->open_files--;
    if (!file->event->open_files && file->event->number < 0)
        native_event_retire(file->event);
}

static void reopen(struct event_file *file)
{
    int old_fd = file->fd;
    bool is_old_fd_ours = descriptor_is(old_fd, file->identity);
    uint64_t at_path = path_identity(file->real_path);

    if (!is_old_fd_ours) {
        file->fd = -1;
        high_descriptor_release(old_fd);
    }
    if (!at_path || (is_old_fd_ours && at_path == file->identity))
        return;
    int fd = open_counter(file->real_path, old_fd);
    if (fd < 0)
        return;
    uint64_t identity = descriptor_identity(fd);
    bool is_new_file = identity != file->identity;

    /* Odd while it changes, so that no reader takes a value of one file for the other's. */
    if (is_new_file)
        file->generation++;
    if (is_old_fd_ours) {
        /* Under the same number, which other threads may be about to read. */
        dup3(fd, old_fd, O_CLOEXEC);
        close(fd);
        high_descriptor_release(fd);
    } else {
        file->fd = fd;
    }
    file->identity = identity;
    if (is_new_file)
        file->generation++;
}

bool event_file_reopen(struct event_file *file, const struct file_text *read)
{
    /* The wait has an end, since this may be a signal handler that has interrupted a reopening. */
    const int most_tries = 1000;

    for (int tries = 0; atomic_flag_test_and_set(&file->reopening); tries++) {
        if (tries == most_tries)
            return false;
        sched_yield();
    }
    reopen(file);
    atomic_flag_clear(&file->reopening);
    return file->fd >= 0 &&
           (read->length == -EBADF || read->fd != file->fd || read->generation != file->generation);
}

void native_event_forget(struct native_event *event)
{
    for (size_t i = 0; i < event->files.count; i++) {
        free((char *)event->files.items[i].term.path);
        free((char *)event->files.items[i].term.port);
        free(event->files.items[i].extent);
    }
    free(event->files.items);
    free(event->location);
    memset(&event->files, 0, sizeof event->files);
    event->location = NULL;
}

void native_event_retire(struct native_event *event)
{
    if (!event)
        return;
    if (event->open_files) {
        event->number = -1;
    } else {
        native_event_forget(event);
        free(event);
    }
}
