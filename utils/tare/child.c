#include "child.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

static __attribute__((noreturn)) void run_when_released(int gate, char **command)
{
    char go;

    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(1);
    execvp(command[0], command);
    int error = errno;
    tare_log("cannot run %s: %s", command[0], tare_error_text(error));
    send(gate, "", 1, MSG_NOSIGNAL);
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

int child_prepare(struct child *child, char **command)
{
    static const int passed_on[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                    SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigset_t before;
    int gate[2];

    *child = (struct child){0};
    sigemptyset(&child->signals);
    sigaddset(&child->signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&child->signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, &child->signals, &before);
    if (!command[0])
        return 0;

    /* While SIGCHLD is ignored, no exit status is kept. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0 ||
        (child->pid = fork()) < 0) {
        tare_log("cannot run %s: %s", command[0], tare_error_text(errno));
        return -EAGAIN;
    }
    if (child->pid == 0) {
        close(gate[1]);
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &before, NULL);
        run_when_released(gate[0], command);
    }
    close(gate[0]);
    child->gate = gate[1];
    return 0;
}

/* An exec closes the gate, and one that fails answers through it. */
bool child_release(struct child *child)
{
    char failure;

    if (!child->pid)
        return true;
    send(child->gate, "", 1, MSG_NOSIGNAL);
    bool runs = TEMP_FAILURE_RETRY(read(child->gate, &failure, 1)) != 1;
    close(child->gate);
    return runs;
}

void child_cancel(struct child *child)
{
    if (child->pid) {
        close(child->gate);
        waitpid(child->pid, NULL, 0);
    }
}

bool child_wait(struct child *child, uint64_t deadline)
{
    for (;;) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        struct timespec left = clock_timespec(deadline > now ? deadline - now : 0);
        siginfo_t info;
        int number = sigtimedwait(&child->signals, &info, &left);
        if (number < 0 && errno == EAGAIN)
            return false;
        if (number < 0)
            continue;
        if (!child->pid && number != SIGCHLD)
            return true;
        if (number == SIGCHLD && child->pid && waitpid(child->pid, &child->status, WNOHANG) > 0)
            return true;
        /* The terminal has sent its signals to the command too. */
        if (number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child->pid, number);
    }
}

int child_status(const struct child *child)
{
    sigset_t fatal;

    if (!WIFSIGNALED(child->status))
        return WEXITSTATUS(child->status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the command's */
    signal(WTERMSIG(child->status), SIG_DFL);
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(child->status));
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(child->status));
    return 128 + WTERMSIG(child->status);
}

uint64_t next_deadline(uint64_t deadline, uint64_t interval)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    return now < deadline ? deadline : deadline + ((now - deadline) / interval + 1) * interval;
}
