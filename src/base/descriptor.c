#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"

int descriptor_keep(int fd)
{
    if (fd < 0)
        return -errno;
    if (fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int error = errno;
    close(fd);
    return moved < 0 ? -error : moved;
}

static uint64_t identity_of(const struct stat *status)
{
    return status->st_dev * HASH_MULTIPLIER + status->st_ino;
}

uint64_t descriptor_identity(int fd)
{
    struct stat status;

    return fd >= 0 && fstat(fd, &status) == 0 ? identity_of(&status) : 0;
}

uint64_t path_identity(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? identity_of(&status) : 0;
}

bool descriptor_is(int fd, uint64_t identity)
{
    return identity && descriptor_identity(fd) == identity;
}

void descriptor_close(int fd, uint64_t identity)
{
    if (descriptor_is(fd, identity))
        close(fd);
}
