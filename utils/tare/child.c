#include "child.h"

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

static void wait_for_interruption(struct child *child)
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
    int gate[2];

    sigfillset(&child->signals);
    sigprocmask(SIG_BLOCK, &child->signals, &before);
    /* While SIGCHLD is ignored, no exit status is kept. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return -errno;
    pid_t pid = fork();
    if (pid < 0)
        return -errno;
    if (pid == 0) {
        /* SIGKILL cannot be passed on. If it has come already, the gate is closed. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(gate[1]);
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &before, NULL);
        run_when_released(gate[0], command);
    }
    close(gate[0]);
    child->pid = pid;
    child->gate = gate[1];
    return 0;
}

int child_prepare(struct child *child, char **command)
{
    *child = (struct child){.terminal = -1};
    if (!command[0]) {
        wait_for_interruption(child);
        return 0;
    }
    int error = fork_command(child, command);
    if (error || (error = relay_start(&child->relay, child->pid, command))) {
        tare_log("cannot run %s: %s", command[0], tare_error_text(error));
        child_cancel(child);
        return error;
    }
    child->terminal = terminal_open();
    return 0;
}

static void let_go(struct child *child)
{
    terminal_close(child->terminal, child->pid);
    relay_end(&child->relay);
}

/* An exec closes the gate, and one that fails answers through it. */
bool child_release(struct child *child)
{
    char failure;

    if (!child->pid)
        return true;
    child->released = clock_ns(CLOCK_MONOTONIC);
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
        let_go(child);
    }
}

/* Returns whether it has ended. A stop is left for later while a SIGCONT may be on its way. */
static bool follow_state(struct child *child)
{
    sigset_t pending;

    sigpending(&pending);
    bool settled = !child->relay.held.count && !sigismember(&pending, SIGCONT);
    /* Whatever has used the terminal before it was given was stopped for that. */
    if (terminal_follow(child->terminal, child->pid) && settled)
        killpg(child->pid, SIGCONT);
    if (waitpid(child->pid, &child->status, WNOHANG | (settled ? WUNTRACED : 0)) <= 0)
        return false;
    if (WIFSTOPPED(child->status)) {
        relay_stop(&child->relay, WSTOPSIG(child->status));
        return false;
    }
    child->ended = clock_ns(CLOCK_MONOTONIC);
    let_go(child);
    return true;
}

static bool take_signal(const struct child *child, uint64_t deadline, siginfo_t *info)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC), ns = deadline > now ? deadline - now : 0;
    struct timespec left = clock_timespec(child->terminal < 0 ? ns : MIN(ns, TERMINAL_POLL_NS));

    return sigtimedwait(&child->signals, info, &left) > 0;
}

bool child_wait(struct child *child, uint64_t deadline)
{
    uint64_t due = relay_pass_on(&child->relay);
    siginfo_t info;

    do {
        if (take_signal(child, MIN(deadline, due), &info)) {
            if (!child->pid)
                return true;
            relay_hold(&child->relay, &info);
        }
        due = relay_pass_on(&child->relay);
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
    return 128 + WTERMSIG(child->status);
}

uint64_t next_deadline(uint64_t deadline, uint64_t interval)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    return now < deadline ? deadline : deadline + ((now - deadline) / interval + 1) * interval;
}
