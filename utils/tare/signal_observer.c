#include "signal_observer.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/proc.h"

#define PROCESS_NAME "observer"

enum {
    POLL_MS = 100,
    NO_SENDER = -1
};

/* What tare sends to an observer. All zero only ends the previous request. */
struct observer_request {
    int signal;    /* if not 0: take this pending signal, and reply with its sender */
    pid_t stopped; /* if not 0: see observer_wake_parent_with */
};

static bool is_readable_soon(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, POLL_MS) > 0;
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

static __attribute__((noreturn)) void serve(int socket)
{
    struct observer_request request;

    while (TEMP_FAILURE_RETRY(read(socket, &request, sizeof request)) == sizeof request) {
        if (request.stopped) {
            wake_parent_with(socket, request.stopped);
        } else if (request.signal) {
            pid_t sender = take_signal(request.signal);
            send(socket, &sender, sizeof sender, MSG_NOSIGNAL);
        }
    }
    _exit(0);
}

/* `pkill tare` must miss an observer, and `pkill -f PROGRAM` must find it, as with the command. */
static void rename_self(char **command)
{
    char *start = program_invocation_name;

    prctl(PR_SET_NAME, PROCESS_NAME);
    memset(start, ' ', command[0] - start);
    memcpy(start, PROCESS_NAME, sizeof PROCESS_NAME - 1);
}

int observer_start(struct signal_observer *observer, char **command, bool own_group)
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
        serve(STDIN_FILENO);
    }
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }
    if (own_group)
        setpgid(pid, pid);
    *observer = (struct signal_observer){.pid = pid, .socket = ends[0]};
    return 0;
}

void observer_end(struct signal_observer *observer)
{
    if (!observer->pid)
        return;
    close(observer->socket);
    kill(observer->pid, SIGKILL);
    waitpid(observer->pid, NULL, 0);
    observer->pid = 0;
}

static bool send_request(const struct signal_observer *observer, struct observer_request request)
{
    return send(observer->socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

bool observer_saw(const struct signal_observer *observer, const siginfo_t *signal)
{
    pid_t sender = NO_SENDER;
    siginfo_t state = {0};

    if (!send_request(observer, (struct observer_request){.signal = signal->si_signo}))
        return false;
    /* SIGSTOP may have reached the group, and SIGCONT only us. */
    while (!is_readable_soon(observer->socket))
        if (waitid(P_PID, observer->pid, &state, WSTOPPED | WNOHANG) == 0 && state.si_pid)
            kill(observer->pid, SIGCONT);
    return read(observer->socket, &sender, sizeof sender) == sizeof sender &&
           sender == signal->si_pid;
}

void observer_wake_parent_with(const struct signal_observer *observer, pid_t pid)
{
    send_request(observer, (struct observer_request){.stopped = pid});
}
