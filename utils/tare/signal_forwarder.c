#include "signal_forwarder.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/clock.h"

/* Slurm and systemd signal a job's processes one by one. They get this long to reach an observer.
 */
#define GRACE_NS UINT64_C(50000000)

int forwarder_start(struct signal_forwarder *forwarder, pid_t pid, char **command)
{
    *forwarder = (struct signal_forwarder){.command = pid};
    int error = observer_start(&forwarder->inside, command, false);
    if (error)
        return error;
    return observer_start(&forwarder->outside, command, true);
}

void forwarder_end(struct signal_forwarder *forwarder)
{
    observer_end(&forwarder->inside);
    observer_end(&forwarder->outside);
    free(forwarder->queue.items);
    *forwarder = (struct signal_forwarder){0};
}

static sigset_t set_of(int signal)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal);
    return one;
}

/* Linux signals a group under a lock that setpgid needs, so after this call every member has
 * received a signal that was on its way. */
static void finish_group_signals(const struct signal_forwarder *forwarder)
{
    setpgid(forwarder->inside.pid, getpgrp());
}

/* As from sigqueue or a timer: it has a value, and never goes to a group. */
static bool is_queued(const siginfo_t *info)
{
    return info->si_code < 0 && info->si_code != SI_TKILL;
}

/* Repeats of a standard signal merge while it is pending. Those that an observer may have merged
 * are merged here too, or the later ones would seem to have come to tare alone. */
static bool group_got(const struct signal_forwarder *forwarder, const siginfo_t *info)
{
    sigset_t same = set_of(info->si_signo);
    bool got = false;

    finish_group_signals(forwarder);
    while (observer_saw(&forwarder->inside, info)) {
        got = true;
        finish_group_signals(forwarder);
        if (info->si_signo >= SIGRTMIN || sigtimedwait(&same, NULL, &(struct timespec){0}) < 0)
            break;
        finish_group_signals(forwarder);
    }
    return got;
}

static bool stops(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* As in the kernel, SIGCONT and a signal that stops cancel one another. */
static void drop_opposites(struct signal_forwarder *forwarder, int signal)
{
    size_t kept = 0;

    EACH (delayed, &forwarder->queue) {
        int other = delayed->info.si_signo;
        if (!(signal == SIGCONT && stops(other)) && !(other == SIGCONT && stops(signal)))
            forwarder->queue.items[kept++] = *delayed;
    }
    forwarder->queue.count = kept;
}

/* An observer has had to wake us, so we have missed the SIGCONT that reached the command: stopping
 * ourselves discards a pending one. The observers must drop their copies too, or our next SIGCONT
 * would seem to have reached them. */
static void forget_missed_signal(const struct signal_forwarder *forwarder, const siginfo_t *info)
{
    observer_saw(&forwarder->inside, info);
    observer_saw(&forwarder->outside, info);
}

void forwarder_add(struct signal_forwarder *forwarder, const siginfo_t *info)
{
    bool from_child = info->si_signo == SIGCHLD && info->si_code > 0;
    bool own = info->si_code == SI_USER && info->si_pid == getpid();
    bool from_observer = info->si_code == SI_USER && info->si_pid == forwarder->outside.pid;
    bool needs_grace = info->si_code == SI_USER && info->si_pid != forwarder->command;

    if (from_observer)
        forget_missed_signal(forwarder, info);
    if (from_child || own || from_observer)
        return;
    drop_opposites(forwarder, info->si_signo);
    *PUSH(&forwarder->queue) =
        (struct delayed_signal){.info = *info,
                                .due = clock_ns(CLOCK_MONOTONIC) + (needs_grace ? GRACE_NS : 0),
                                .to_group = !is_queued(info) && group_got(forwarder, info)};
}

/* What the command sends to tare is meant for its parent. */
static pid_t receiver_of(const struct signal_forwarder *forwarder, const siginfo_t *info)
{
    bool from_process = info->si_code == SI_USER || info->si_code == SI_QUEUE;

    return from_process && info->si_pid == forwarder->command ? getppid() : forwarder->command;
}

static void pass_on(const struct signal_forwarder *forwarder, struct delayed_signal *delayed)
{
    siginfo_t *info = &delayed->info;
    pid_t group = getpgid(forwarder->command), receiver = receiver_of(forwarder, info);

    if (!receiver) /* a parent outside our namespace */
        return;
    if (is_queued(info)) {
        syscall(SYS_rt_sigqueueinfo, receiver, info->si_signo, info);
        return;
    }
    bool to_group = delayed->to_group || group_got(forwarder, info);
    if (observer_saw(&forwarder->outside, info)) /* every process got it, so the command too */
        return;
    if (!to_group)
        kill(receiver, info->si_signo);
    /* The command has left for a group of its own. Without tare it would have been the leader of
     * our group, and so would still be in it. */
    else if (group == forwarder->command && getpgrp() == getpid())
        killpg(group, info->si_signo);
}

uint64_t forwarder_send_due(struct signal_forwarder *forwarder)
{
    struct delayed_signal *delayed = forwarder->queue.items;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    size_t done = 0;

    while (done < forwarder->queue.count && delayed[done].due <= now)
        pass_on(forwarder, &delayed[done++]);
    forwarder->queue.count -= done;
    if (done)
        memmove(delayed, delayed + done, forwarder->queue.count * sizeof *delayed);
    return forwarder->queue.count ? delayed->due : UINT64_MAX;
}

void raise_by_default(int signal)
{
    sigset_t one = set_of(signal), before;

    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &one, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void forwarder_stop_self(const struct signal_forwarder *forwarder, int signal)
{
    observer_wake_parent_with(&forwarder->outside, forwarder->command);
    raise_by_default(signal);
    observer_wake_parent_with(&forwarder->outside, 0);
}
