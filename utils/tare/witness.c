#include "witness.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/proc.h"

#define NAME "witness"

enum {
    POLL_MS = 100,
    NO_SENDER = -1
};

struct question {
    int signal;
    pid_t stopped;
};

static bool is_readable_soon(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, POLL_MS) > 0;
}

static pid_t take_signal(int number)
{
    sigset_t one;
    siginfo_t info;

    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, &info, &(struct timespec){0}) > 0 ? info.si_pid : NO_SENDER;
}

static void wake_parent_with(int socket, pid_t stopped)
{
    while (!is_readable_soon(socket))
        if (!tare_process_is_stopped(stopped) && tare_process_is_stopped(getppid()))
            kill(getppid(), SIGCONT);
}

static __attribute__((noreturn)) void answer(int socket)
{
    struct question question;

    while (TEMP_FAILURE_RETRY(read(socket, &question, sizeof question)) == sizeof question) {
        if (question.stopped) {
            wake_parent_with(socket, question.stopped);
        } else if (question.signal) {
            pid_t sender = take_signal(question.signal);
            send(socket, &sender, sizeof sender, MSG_NOSIGNAL);
        }
    }
    _exit(0);
}

/* `pkill tare` must miss a witness, and `pkill -f PROGRAM` must find it, as with the command. */
static void rename_self(char **command)
{
    char *start = program_invocation_name;

    prctl(PR_SET_NAME, NAME);
    memset(start, ' ', command[0] - start);
    memcpy(start, NAME, sizeof NAME - 1);
}

int witness_start(struct witness *witness, char **command, bool own_group)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    pid_t pid = fork();
    int error = pid < 0 ? -errno : 0;
    if (pid == 0) {
        rename_self(command);
        dup2(ends[1], STDIN_FILENO);
        closefrom(STDIN_FILENO + 1);
        answer(STDIN_FILENO);
    }
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }
    if (own_group)
        setpgid(pid, pid);
    *witness = (struct witness){pid, ends[0]};
    return 0;
}

void witness_end(struct witness *witness)
{
    if (!witness->pid)
        return;
    close(witness->socket);
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    witness->pid = 0;
}

static bool ask(const struct witness *witness, struct question question)
{
    return send(witness->socket, &question, sizeof question, MSG_NOSIGNAL) == sizeof question;
}

bool witness_saw(const struct witness *witness, const siginfo_t *signal)
{
    pid_t sender = NO_SENDER;
    siginfo_t state = {0};

    if (!ask(witness, (struct question){.signal = signal->si_signo}))
        return false;
    /* SIGSTOP may have reached the group, and SIGCONT only us. */
    while (!is_readable_soon(witness->socket))
        if (waitid(P_PID, witness->pid, &state, WSTOPPED | WNOHANG) == 0 && state.si_pid)
            kill(witness->pid, SIGCONT);
    return read(witness->socket, &sender, sizeof sender) == sizeof sender &&
           sender == signal->si_pid;
}

void witness_wake_with(const struct witness *witness, pid_t pid)
{
    ask(witness, (struct question){.stopped = pid});
}
