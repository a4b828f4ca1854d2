#include "terminal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pipe(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* The rest of a pipeline shares the group, and may need the terminal as much. */
int terminal_open(void)
{
    if (getpgrp() != getpid() || is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO))
        return -1;
    return open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool terminal_follow(int terminal, pid_t command)
{
    return terminal >= 0 && getpgid(command) == command && tcgetpgrp(terminal) == getpgrp() &&
           tcsetpgrp(terminal, command) == 0;
}

void terminal_close(int terminal, pid_t command)
{
    if (terminal < 0)
        return;
    if (tcgetpgrp(terminal) == command)
        tcsetpgrp(terminal, getpgrp());
    close(terminal);
}
