/* An entry of the native event table, and the life of the descriptor that it keeps:
 *
 *   opened   once, by native_event_open, which update_control_state reaches through set_add
 *   kept     in native_event.files[i].fd, for all sets and threads
 *   read     by event_file_read with pread, and parsed with strtoull as in parse.h
 *   closed   by event_file_close, with its last user
 *
 * Ownership: the table owns an entry. One that leaves it is freed when its last file is closed.
 * Threads: all of it needs the lock of lock.h, except event_file_read and event_file_reopen, which
 * are safe in a signal handler and on several threads at once. */
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/hot.h"
#include "counters/counter.h"

/* One of the files that an event adds up. */
struct event_file {
    _Atomic int fd;              /* valid while `users` is not 0 */
    _Atomic unsigned generation; /* rises when the path has come to mean a new file */
    bool of_kernel;              /* it is in sysfs, and not in a folder that stands for that */
    _Atomic uint64_t identity;   /* see base/descriptor.h */
    atomic_flag reopening;
    _Atomic unsigned failing_inputs; /* only the first of them logs the failure */
    unsigned users;                  /* the inputs that have it open */
    char *real_path;                 /* with no links, which could later lead to another device */
    struct native_event *event;

    struct term term;          /* it owns the texts */
    char *extent;              /* see struct tare_source */
    uint64_t value_when_added; /* a gauge's value when a set last added it */
    bool is_of_other_port;     /* `local` chose another port when a set last added it */
    bool omission_logged;      /* `all` or `local` has said that it goes without this file */
};

struct native_event {
    ARRAY(struct event_file) files; /* one, but for a sum */
    unsigned open_files;            /* while there are any, the entry is not changed or freed */

    /* These are as in struct offer. */
    const char *name, *unit, *about;
    char *location;
    void (*write_extent)(const struct native_event *event, FILE *out);
    struct port_link (*link_of)(const char *port); /* only `local` has it */
    bool last_resort, power_meter;

    bool mixed_units; /* its files differ in unit, so they cannot be summed */

    int number;      /* its index in the table; -1 once it has left that */
    int next_listed; /* the number of the event that is listed after it, or -1 */
    unsigned scan;   /* the number of the latest scan that offered it */
    bool unserved;   /* its port has turned out to have no counters: it is not listed */
};

/* Whether it is a `local` event, which reads only the files of the nearest port. */
static inline bool native_event_is_local(const struct native_event *event)
{
    return event->link_of != NULL;
}

/* Opens one of the event's files. If another entry has the same file open, as for two fields of a
 * disk's `stat`, `opened` is that entry's. */
int native_event_open(struct native_event *event, size_t index, struct event_file **opened);
void event_file_close(struct event_file *file);

/* The result of one read, and the descriptor and generation with which it was made. */
struct file_text {
    int fd;
    unsigned generation;
    ssize_t length; /* or a negative errno */
    char text[512]; /* a block device's stat has 17 numbers of up to 20 digits */
};

/* pread(2) at offset 0; returns the length or a negative errno. The return from libc's wrapper is
 * mispredicted, which costs from 2% to a quarter of a read. So for the kernel's own files the call
 * is made here. */
HOT ssize_t pread_from_start(int fd, char *text, size_t size, bool of_kernel)
{
    ssize_t length;

#ifdef __x86_64__
    if (MOSTLY(of_kernel)) {
        register long offset __asm__("r10") = 0;
        __asm__ volatile("syscall"
                         : "=a"(length)
                         : "0"(SYS_pread64), "D"((long)fd), "S"(text), "d"(size), "r"(offset)
                         : "rcx", "r11", "memory");
        return length;
    }
#endif
    (void)of_kernel;
    length = pread(fd, text, size, 0);
    return length < 0 ? -errno : length;
}

static inline bool event_file_is_read_inline(const struct event_file *file)
{
#ifdef __x86_64__
    return file->of_kernel;
#else
    (void)file;
    return false;
#endif
}

HOT void event_file_read(const struct event_file *file, struct file_text *read)
{
    read->generation = file->generation;
    read->fd = atomic_load_explicit(&file->fd, memory_order_relaxed);
    read->length = pread_from_start(read->fd, read->text, sizeof read->text - 1, file->of_kernel);
    ssize_t end = read->length < 0 ? 0 : read->length;
    read->text[end] = '\0';
}

/* Opens the file again if its device has come back, or if the program has closed the descriptor.
 * Returns whether it now differs from what `read` was made with. */
bool event_file_reopen(struct event_file *file, const struct file_text *read);

/* Empties an entry that has no open file, so that a scan can define it anew. */
void native_event_forget(struct native_event *event);

/* Frees an entry that has left the table, now or when its last file is closed. Accepts NULL. */
void native_event_retire(struct native_event *event);
