#include "record/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    COMMAND = 2,
    STATE = 3,
    PARENT = 4,
    START_TIME = 22
};

enum {
    PID_BITS = 22 /* the most that the kernel uses */
};

struct proc_text proc_read(const char *path)
{
    static char bytes[128 << 10];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = 0;

    if (fd >= 0) {
        length = read(fd, bytes, sizeof bytes - 1);
        close(fd);
    }
    if (length < 0)
        length = 0;
    bytes[length] = '\0';
    return (struct proc_text){bytes, length};
}

struct proc_text proc_read_of(pid_t pid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return proc_read(path);
}

/* The command is in parentheses, and may itself hold those and spaces. */
static const char *field_of(pid_t pid, int field)
{
    const char *space = strrchr(proc_read_of(pid, "stat").bytes, ')');

    for (int i = COMMAND; space && i < field; i++)
        space = strchr(space + 1, ' ');
    return space ? space + 1 : "";
}

pid_t proc_parent(pid_t pid)
{
    return (pid_t)strtol(field_of(pid, PARENT), NULL, 10);
}

uint64_t proc_id(pid_t pid)
{
    return strtoull(field_of(pid, START_TIME), NULL, 10) << PID_BITS | pid;
}

bool tare_process_is_stopped(pid_t pid)
{
    return *field_of(pid, STATE) == 'T';
}
