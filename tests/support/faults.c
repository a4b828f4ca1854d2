#include "support/faults.h"

#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

struct fault faults[CALL_KINDS] = {[CALL_ALLOCATE].error = ENOMEM,
                                   [CALL_OPEN].error = EMFILE,
                                   [CALL_READ].error = EIO,
                                   [CALL_WRITE].error = ENOSPC};

static bool fails(enum call call, int fd)
{
    struct fault *fault = &faults[call];
    bool failing = ++fault->calls == fault->failing || (fd && fd == fault->descriptor);

    if (failing)
        errno = fault->error;
    return failing;
}

#define WRAP(type, name, parameters, arguments, call, fd, failure)                                 \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(call, fd) ? (failure) : __real_##name arguments;                              \
    }

WRAP(void *, malloc, (size_t size), (size), CALL_ALLOCATE, 0, NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), CALL_ALLOCATE, 0, NULL)
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size),
     CALL_ALLOCATE, 0, NULL)
WRAP(char *, strdup, (const char *text), (text), CALL_ALLOCATE, 0, NULL)
WRAP(void *, mmap, (void *place, size_t size, int access, int flags, int fd, off_t offset),
     (place, size, access, flags, fd, offset), CALL_ALLOCATE, 0, MAP_FAILED)
WRAP(int, scandir, (const char *path, struct dirent ***entries, void *keep, void *order),
     (path, entries, keep, order), CALL_OPEN, 0, -1)
WRAP(ssize_t, read, (int fd, void *data, size_t size), (fd, data, size), CALL_READ, fd, -1)
WRAP(ssize_t, pread, (int fd, void *data, size_t size, off_t offset), (fd, data, size, offset),
     CALL_READ, fd, -1)
WRAP(ssize_t, pwrite, (int fd, const void *data, size_t size, off_t offset),
     (fd, data, size, offset), CALL_WRITE, fd, -1)

int __real_open(const char *path, int flags, ...);

int __wrap_open(const char *path, int flags, int mode)
{
    return fails(CALL_OPEN, 0) ? -1 : __real_open(path, flags, mode);
}
