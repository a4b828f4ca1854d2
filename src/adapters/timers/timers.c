/* Samples each thread with a timer on its CPU time, where perf_event is not allowed. It needs
 * nothing of libtare. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "adapters/timers/slots.h"
#include "base/array.h"
#include "base/clock.h"

/* It is ignored by default, so it kills no program that resets its handlers or calls exec. */
#define TIMER_SIGNAL SIGURG

typedef int thread_creator(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*routine)(void *), void *argument);

struct thread_start {
    void *(*routine)(void *);
    void *argument;
};

static struct timer_slots *shared;
static pthread_key_t timer_key; /* a thread's timer, plus 1 */
static thread_creator *_Atomic next_creator;

static void tell(enum timer_news news, uint64_t address, uint32_t periods)
{
    struct timer_slot *slot = &shared->slots[shared->taken++ % COUNT_OF(shared->slots)];

    if (!atomic_compare_exchange_strong(&slot->news, &(uint32_t){TIMER_FREE}, TIMER_BUSY)) {
        shared->lost += periods;
        return;
    }
    slot->pid = getpid();
    slot->tid = gettid();
    slot->periods = periods;
    slot->time = clock_ns(CLOCK_MONOTONIC_RAW);
    slot->address = address;
    if (news == TIMER_PROCESS_BEGAN)
        strncpy(slot->program, program_invocation_short_name, sizeof slot->program - 1);
    slot->news = news;
}

static uint64_t program_counter(const ucontext_t *context)
{
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}

/* The kernel looks at these timers only at its own ticks, so one signal may stand for several. */
static void on_timer(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == shared)
        tell(TIMER_SAMPLE, program_counter(context), 1 + info->si_overrun);
}

static bool handler_is_ours(void)
{
    struct sigaction action;

    return sigaction(TIMER_SIGNAL, NULL, &action) == 0 && action.sa_sigaction == on_timer;
}

/* libc's timer_create would call malloc in older releases. */
static void start_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TIMER_SIGNAL,
                             .sigev_value.sival_ptr = shared,
                             ._sigev_un._tid = gettid()};
    struct timespec period = clock_timespec(shared->period_ns);
    int timer, saved_errno = errno;
    sigset_t ours;

    pthread_setspecific(timer_key, NULL);
    if (handler_is_ours() &&
        syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0) {
        sigemptyset(&ours);
        sigaddset(&ours, TIMER_SIGNAL);
        pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
        pthread_setspecific(timer_key, (void *)((uintptr_t)timer + 1));
        syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
    }
    errno = saved_errno;
}

static void end_timer(void *timer)
{
    syscall(SYS_timer_delete, (int)((uintptr_t)timer - 1));
    tell(TIMER_THREAD_ENDED, 0, 0);
}

static void start_process(void)
{
    tell(TIMER_PROCESS_BEGAN, 0, 0);
    start_timer();
}

static struct timer_slots *map_slots(const char *variable)
{
    char path[64] = "", link[128] = "";
    const char *name = strchr(variable, ' ');

    if (!name || name - variable >= (ptrdiff_t)sizeof path)
        return NULL;
    memcpy(path, variable, name - variable);
    if (readlink(path, link, sizeof link - 1) < 0 || !strstr(link, name + 1))
        return NULL;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *memory = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

/* A handler or a SIG_IGN that is there already is the program's own. */
__attribute__((constructor)) static void on_load(void)
{
    const char *variable = secure_getenv(TIMERS_VARIABLE);
    struct sigaction before,
        action = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    int saved_errno = errno;

    if (variable && sigaction(TIMER_SIGNAL, NULL, &before) == 0 && before.sa_handler == SIG_DFL &&
        pthread_key_create(&timer_key, end_timer) == 0 && (shared = map_slots(variable))) {
        sigaction(TIMER_SIGNAL, &action, NULL);
        pthread_atfork(NULL, NULL, start_process);
        start_process();
    }
    errno = saved_errno;
}

static void *run_thread(void *argument)
{
    struct thread_start start = *(struct thread_start *)argument;

    free(argument);
    start_timer();
    return start.routine(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    struct thread_start *start = shared ? malloc(sizeof *start) : NULL;

    if (!next_creator)
        next_creator = (thread_creator *)dlsym(RTLD_NEXT, "pthread_create");
    if (!start)
        return next_creator(thread, attributes, routine, argument);
    *start = (struct thread_start){routine, argument};
    int error = next_creator(thread, attributes, run_thread, start);
    if (error)
        free(start);
    return error;
}
