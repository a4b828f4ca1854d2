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
static struct tare_map openers;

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
    file->real = strdup(real);
    int fd = file->real ? open_counter(real, -1) : -ENOMEM;
    if (fd < 0) {
        free(file->real);
        return fd;
    }
    file->fd = fd;
    file->identity = descriptor_identity(fd);
    file->of_kernel = path_is_sysfs(real);
    file->event = event;
    event->open_files++;

    uint64_t *opener = tare_map_add(&openers, tare_hash_text(real), 0);
    if (opener)
        *opener = (uintptr_t)file;
    return 0;
}

static struct event_file *opener_of(const char *real)
{
    const uint64_t *opener = tare_map_find(&openers, tare_hash_text(real), 0);
    struct event_file *file = opener ? (struct event_file *)*opener : NULL;

    return file && strcmp(file->real, real) == 0 ? file : NULL;
}

int native_event_open(struct native_event *event, size_t index, struct event_file **opened)
{
    struct event_file *file = &event->files.items[index];

    if (!file->users) {
        struct path real = path_resolved(file->term.path);
        struct event_file *other = opener_of(real.text);
        int error = other ? 0 : open_first(event, file, real.text);
        if (error)
            return error;
        file = other ? other : file;
    }
    file->users++;
    *opened = file;
    return 0;
}

void event_file_close(struct event_file *file)
{
    if (--file->users)
        return;
    if (opener_of(file->real) == file)
        tare_map_remove(&openers, tare_hash_text(file->real), 0);
    if (!openers.count)
        tare_map_free(&openers);
    descriptor_close(file->fd, file->identity);
    high_descriptor_release(file->fd);
    free(file->real);
    if (!--file->event->open_files && file->event->number < 0)
        native_event_retire(file->event);
}

static void reopen(struct event_file *file)
{
    int old = file->fd;
    bool ours = descriptor_is(old, file->identity);
    uint64_t present = path_identity(file->real);

    if (!ours) {
        file->fd = -1;
        high_descriptor_release(old);
    }
    int fd = present && !(ours && present == file->identity) ? open_counter(file->real, old) : -1;
    if (fd < 0)
        return;
    present = descriptor_identity(fd);
    /* Odd while it changes, so that no reader takes a value of one file for the other's. */
    bool replaced = present != file->identity;
    file->generation += replaced;
    if (ours) {
        /* Under the same number, which other threads may be about to read. */
        dup3(fd, old, O_CLOEXEC);
        close(fd);
        high_descriptor_release(fd);
    } else {
        file->fd = fd;
    }
    file->identity = present;
    file->generation += replaced;
}

bool event_file_reopen(struct event_file *file, const struct file_text *read)
{
    /* The wait has an end, since this may be a signal handler that interrupted the other. */
    for (int tries = 0; atomic_flag_test_and_set(&file->reopening); tries++) {
        if (tries == 1000)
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
    free(event->place);
    memset(&event->files, 0, sizeof event->files);
    event->place = NULL;
}

void native_event_retire(struct native_event *event)
{
    if (event && event->open_files) {
        event->number = -1;
    } else if (event) {
        native_event_forget(event);
        free(event);
    }
}
