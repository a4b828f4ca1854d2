#include "relay.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/clock.h"

/* Slurm and systemd signal a job's processes one by one. They get this long to reach a witness. */
#define GRACE_NS UINT64_C(50000000)

int relay_start(struct relay *relay, pid_t pid, char **command)
{
    *relay = (struct relay){.command = pid};
    int error = witness_start(&relay->inside, command, false);
    return error ? error : witness_start(&relay->outside, command, true);
}

void relay_end(struct relay *relay)
{
    witness_end(&relay->inside);
    witness_end(&relay->outside);
    free(relay->held.items);
    *relay = (struct relay){0};
}

static sigset_t set_of(int signal)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal);
    return one;
}

/* Linux signals a group under a lock that setpgid needs, so after this every member has its own. */
static void finish_group_signals(const struct relay *relay)
{
    setpgid(relay->inside.pid, getpgrp());
}

/* As from sigqueue or a timer: it has a value, and never goes to a group. */
static bool is_queued(const siginfo_t *info)
{
    return info->si_code < 0 && info->si_code != SI_TKILL;
}

/* Repeats of a standard signal merge while it is pending. Those that a witness may have merged are
 * merged here too, or it would deny the later ones. */
static bool group_got(const struct relay *relay, const siginfo_t *info)
{
    sigset_t same = set_of(info->si_signo);
    bool got = false;

    finish_group_signals(relay);
    while (witness_saw(&relay->inside, info)) {
        got = true;
        finish_group_signals(relay);
        if (info->si_signo >= SIGRTMIN || sigtimedwait(&same, NULL, &(struct timespec){0}) < 0)
            break;
        finish_group_signals(relay);
    }
    return got;
}

static bool stops(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* As in the kernel, SIGCONT and a signal that stops cancel one another. */
static void drop_opposites(struct relay *relay, int signal)
{
    size_t kept = 0;

    EACH (held, &relay->held) {
        int other = held->info.si_signo;
        if (!(signal == SIGCONT && stops(other)) && !(other == SIGCONT && stops(signal)))
            relay->held.items[kept++] = *held;
    }
    relay->held.count = kept;
}

/* A witness has had to wake us, so we have missed the SIGCONT that reached the command: stopping
 * ourselves discards one. A witness that kept its copy would take our next one for that. */
static void forget_missed_signal(const struct relay *relay, const siginfo_t *info)
{
    witness_saw(&relay->inside, info);
    witness_saw(&relay->outside, info);
}

void relay_hold(struct relay *relay, const siginfo_t *info)
{
    bool from_child = info->si_signo == SIGCHLD && info->si_code > 0;
    bool own = info->si_code == SI_USER && info->si_pid == getpid();
    bool from_witness = info->si_code == SI_USER && info->si_pid == relay->outside.pid;
    bool needs_grace = info->si_code == SI_USER && info->si_pid != relay->command;

    if (from_witness)
        forget_missed_signal(relay, info);
    if (from_child || own || from_witness)
        return;
    drop_opposites(relay, info->si_signo);
    *PUSH(&relay->held) =
        (struct held_signal){.info = *info,
                             .due = clock_ns(CLOCK_MONOTONIC) + (needs_grace ? GRACE_NS : 0),
                             .to_group = !is_queued(info) && group_got(relay, info)};
}

/* What the command sends to tare is meant for its parent. */
static pid_t receiver_of(const struct relay *relay, const siginfo_t *info)
{
    bool from_process = info->si_code == SI_USER || info->si_code == SI_QUEUE;

    return from_process && info->si_pid == relay->command ? getppid() : relay->command;
}

static void pass_on(const struct relay *relay, struct held_signal *held)
{
    siginfo_t *info = &held->info;
    pid_t group = getpgid(relay->command), receiver = receiver_of(relay, info);

    if (!receiver) /* a parent outside our namespace */
        return;
    if (is_queued(info)) {
        syscall(SYS_rt_sigqueueinfo, receiver, info->si_signo, info);
        return;
    }
    bool to_group = held->to_group || group_got(relay, info);
    if (witness_saw(&relay->outside, info))
        return;
    if (!to_group)
        kill(receiver, info->si_signo);
    /* In our place it would have led the group, and making its own would have changed nothing. */
    else if (group == relay->command && getpgrp() == getpid())
        killpg(group, info->si_signo);
}

uint64_t relay_pass_on(struct relay *relay)
{
    struct held_signal *held = relay->held.items;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    size_t done = 0;

    while (done < relay->held.count && held[done].due <= now)
        pass_on(relay, &held[done++]);
    if (done)
        memmove(held, held + done, (relay->held.count -= done) * sizeof *held);
    return relay->held.count ? held->due : UINT64_MAX;
}

void raise_by_default(int signal)
{
    sigset_t one = set_of(signal), before;

    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &one, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void relay_stop(const struct relay *relay, int signal)
{
    witness_wake_with(&relay->outside, relay->command);
    raise_by_default(signal);
    witness_wake_with(&relay->outside, 0);
}
