#include "child.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "terminal.h"

/* Nothing tells a process that its child has changed its group. */
#define TERMINAL_POLL_NS UINT64_C(100000000)

enum {
    /* As in a shell. */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128 /* plus its number */
};

static __attribute__((noreturn)) void run_when_released(int start_socket, char **command)
{
    char go;

    if (TEMP_FAILURE_RETRY(read(start_socket, &go, 1)) != 1)
        _exit(1);
    execvp(command[0], command);
    int error = errno;
    tare_log("cannot run %s: %s", command[0], tare_error_text(error));
    send(start_socket, "", 1, MSG_NOSIGNAL);
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void block_ending_signals(struct child *child)
{
    static const int ending[] = {ENDING_SIGNALS};

    sigemptyset(&child->signals);
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        sigaddset(&child->signals, ending[i]);
    sigprocmask(SIG_BLOCK, &child->signals, NULL);
}

static int fork_command(struct child *child, char **command)
{
    sigset_t before;
    int ends[2];

    sigfillset(&child->signals);
    sigprocmask(SIG_BLOCK, &child->signals, &before);
    /* While SIGCHLD is ignored, no exit status is kept. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    pid_t pid = fork();
    if (pid < 0)
        return -errno;
    if (pid == 0) {
        /* SIGKILL cannot be passed on. If tare has died already, the socket is closed. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[1]);
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &before, NULL);
        run_when_released(ends[0], command);
    }
    close(ends[0]);
    child->pid = pid;
    child->start_socket = ends[1];
    return 0;
}

int child_prepare(struct child *child, char **command)
{
    *child = (struct child){.terminal = -1};
    if (!command[0]) {
        block_ending_signals(child);
        return 0;
    }
    int error = fork_command(child, command);
    if (!error)
        error = forwarder_start(&child->forwarder, child->pid, command);
    if (error) {
        tare_log("cannot run %s: %s", command[0], tare_error_text(error));
        child_cancel(child);
        return error;
    }
    child->terminal = terminal_open();
    return 0;
}

static void clean_up(struct child *child)
{
    terminal_close(child->terminal, child->pid);
    forwarder_end(&child->forwarder);
}

/* A successful exec closes the socket. After a failed one, the child sends a byte. */
bool child_release(struct child *child)
{
    char failure;

    if (!child->pid)
        return true;
    child->released = clock_ns(CLOCK_MONOTONIC);
    send(child->start_socket, "", 1, MSG_NOSIGNAL);
    bool runs = TEMP_FAILURE_RETRY(read(child->start_socket, &failure, 1)) != 1;
    close(child->start_socket);
    return runs;
}

void child_cancel(struct child *child)
{
    if (child->pid) {
        close(child->start_socket);
        waitpid(child->pid, NULL, 0);
        clean_up(child);
    }
}

/* Returns whether it has ended. A stop is left for later while a SIGCONT may be on its way. */
static bool follow_state(struct child *child)
{
    sigset_t pending;

    sigpending(&pending);
    bool settled = !child->forwarder.queue.count && !sigismember(&pending, SIGCONT);
    /* A process that used the terminal before its group had it was stopped by the kernel. */
    if (terminal_follow(child->terminal, child->pid) && settled)
        killpg(child->pid, SIGCONT);
    if (waitpid(child->pid, &child->status, WNOHANG | (settled ? WUNTRACED : 0)) <= 0)
        return false;
    if (WIFSTOPPED(child->status)) {
        forwarder_stop_self(&child->forwarder, WSTOPSIG(child->status));
        return false;
    }
    child->ended = clock_ns(CLOCK_MONOTONIC);
    clean_up(child);
    return true;
}

static bool take_signal(const struct child *child, uint64_t deadline, siginfo_t *info)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    uint64_t ns = deadline > now ? deadline - now : 0;

    if (child->terminal >= 0)
        ns = MIN(ns, TERMINAL_POLL_NS);
    struct timespec left = clock_timespec(ns);

    return sigtimedwait(&child->signals, info, &left) > 0;
}

bool child_wait(struct child *child, uint64_t deadline)
{
    uint64_t due = forwarder_send_due(&child->forwarder);
    siginfo_t info;

    do {
        if (take_signal(child, MIN(deadline, due), &info)) {
            if (!child->pid)
                return true;
            forwarder_add(&child->forwarder, &info);
        }
        due = forwarder_send_due(&child->forwarder);
        if (child->pid && follow_state(child))
            return true;
    } while (clock_ns(CLOCK_MONOTONIC) < deadline);
    return false;
}

int child_status(const struct child *child)
{
    if (!WIFSIGNALED(child->status))
        return WEXITSTATUS(child->status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the command's */
    raise_by_default(WTERMSIG(child->status));
    return EXIT_BY_SIGNAL + WTERMSIG(child->status);
}

uint64_t next_deadline(uint64_t deadline, uint64_t interval)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    assert(interval > 0);
    if (now < deadline)
        return deadline;
    return deadline + ((now - deadline) / interval + 1) * interval;
}
