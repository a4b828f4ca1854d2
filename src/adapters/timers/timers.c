/* Samples each thread with a timer on its CPU time, where perf_event is not allowed. It needs
 * nothing of libtare. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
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

enum {
    THREADS_MAX = 4096,    /* that are sampled at once */
    TICK_NS_MAX = 10000000 /* the kernel's tick at its slowest, 100 Hz */
};

typedef int thread_creator(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*routine)(void *), void *argument);

struct thread_start {
    void *(*routine)(void *);
    void *argument;
};

typedef int action_setter(int number, const struct sigaction *action, struct sigaction *before);
typedef sighandler_t handler_setter(int number, sighandler_t handler);

static struct timer_slots *shared;
static atomic_bool has_signal; /* until the program takes it */

/* The kernel's number of each running timer, plus 1. A thread's key points to its own. */
static _Atomic int timers[THREADS_MAX];
static pthread_key_t timer_key;

static struct {
    thread_creator *_Atomic pthread_create;
    action_setter *_Atomic sigaction;
    handler_setter *_Atomic signal;
} next;

/* Another library's constructor may call us before ours has run. */
static void find_next(void)
{
    if (next.signal)
        return;
    next.pthread_create = (thread_creator *)dlsym(RTLD_NEXT, "pthread_create");
    next.sigaction = (action_setter *)dlsym(RTLD_NEXT, "sigaction");
    next.signal = (handler_setter *)dlsym(RTLD_NEXT, "signal");
}

/* The caller fills in the rest of the message, and then stores its type. NULL if the reader has yet
 * to empty the slot. */
static struct timer_slot *take_slot(void)
{
    struct timer_slot *slot = &shared->slots[shared->taken++ % COUNT_OF(shared->slots)];

    if (!atomic_compare_exchange_strong(&slot->type, &(uint32_t){TIMER_FREE}, TIMER_BUSY))
        return NULL;
    slot->message.pid = getpid();
    slot->message.tid = gettid();
    slot->message.time = clock_ns(CLOCK_MONOTONIC_RAW);
    return slot;
}

static void send_message(enum timer_message_type type)
{
    struct timer_slot *slot = take_slot();

    if (!slot)
        return;
    slot->message.parent = getppid();
    strncpy(slot->message.text, program_invocation_short_name, sizeof slot->message.text - 1);
    slot->type = type;
}

static int send_mappings(struct dl_phdr_info *object, size_t size, void *program)
{
    const char *path = object->dlpi_name[0] ? object->dlpi_name : program;

    (void)size;
    if (*path != '/' || strlen(path) >= sizeof shared->slots->message.text)
        return 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        struct timer_slot *slot = take_slot();
        if (!slot)
            continue;
        slot->message.address = object->dlpi_addr + segment->p_vaddr;
        slot->message.size = segment->p_memsz;
        slot->message.offset = segment->p_offset;
        memcpy(slot->message.text, path, strlen(path) + 1);
        slot->type = TIMER_MAPPED;
    }
    return 0;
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

/* The kernel looks at these timers only at its own ticks, so one signal may stand for several
 * periods. More than two ticks can explain were due while the signal was blocked, at places that
 * are not known, and count as lost. */
static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != shared)
        return;
    uint32_t due = 1 + info->si_overrun;
    struct timer_slot *slot = take_slot();
    if (!slot) {
        shared->lost += due;
        return;
    }
    uint32_t explained = 2 + 2 * TICK_NS_MAX / shared->period_ns;
    uint32_t periods = due <= explained ? due : 1;

    shared->lost += due - periods;
    slot->message.address = program_counter(context);
    slot->message.periods = periods;
    slot->type = TIMER_SAMPLE;
}

static void delete_timer(_Atomic int *entry)
{
    int timer = atomic_exchange(entry, 0);

    if (timer)
        syscall(SYS_timer_delete, timer - 1);
}

/* Returns its entry in `timers`. If that is full, it deletes the timer and returns NULL. */
static _Atomic int *list_timer(int timer)
{
    for (_Atomic int *entry = timers; entry < timers + THREADS_MAX; entry++)
        if (atomic_compare_exchange_strong(entry, &(int){0}, timer + 1))
            return entry;
    syscall(SYS_timer_delete, timer);
    return NULL;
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
    _Atomic int *entry = NULL;
    sigset_t ours;

    if (has_signal && syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0)
        entry = list_timer(timer);
    pthread_setspecific(timer_key, entry);
    if (entry && has_signal) { /* the program may have taken the signal meanwhile */
        sigemptyset(&ours);
        sigaddset(&ours, TIMER_SIGNAL);
        pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
        syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
    }
    errno = saved_errno;
}

static void end_thread(void *entry)
{
    delete_timer(entry);
    send_message(TIMER_THREAD_ENDED);
}

/* Timers are not inherited. */
static void start_child(void)
{
    memset((void *)timers, 0, sizeof timers);
    send_message(TIMER_FORKED);
    start_timer();
}

/* A program that wants the signal gets none of ours: Open MPI's launcher would pass them on. */
static void give_up_signal(void)
{
    int saved_errno = errno;

    if (!atomic_exchange(&has_signal, false))
        return;
    for (_Atomic int *entry = timers; entry < timers + THREADS_MAX; entry++)
        delete_timer(entry);
    next.signal(TIMER_SIGNAL, SIG_DFL); /* which also discards those that are pending */
    errno = saved_errno;
}

/* Until the program takes the signal, it seems to have its default action. */
int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    find_next();
    if (number == TIMER_SIGNAL && action && action->sa_handler != SIG_DFL)
        give_up_signal();
    if (number != TIMER_SIGNAL || !has_signal)
        return next.sigaction(number, action, before);
    if (before)
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    return 0;
}

sighandler_t signal(int number, sighandler_t handler)
{
    find_next();
    if (number == TIMER_SIGNAL && handler != SIG_DFL)
        give_up_signal();
    if (number == TIMER_SIGNAL && has_signal)
        return SIG_DFL;
    return next.signal(number, handler);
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
static bool signal_is_free(void)
{
    struct sigaction present;

    return next.sigaction(TIMER_SIGNAL, NULL, &present) == 0 && present.sa_handler == SIG_DFL;
}

static void start_sampling(const char *variable)
{
    struct sigaction action = {.sa_sigaction = on_timer,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    char program[PATH_MAX] = "";

    if (pthread_key_create(&timer_key, end_thread) != 0)
        return;
    shared = map_slots(variable);
    if (!shared)
        return;
    has_signal = next.sigaction(TIMER_SIGNAL, &action, NULL) == 0;
    pthread_atfork(NULL, NULL, start_child);
    send_message(TIMER_EXECUTED);
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        dl_iterate_phdr(send_mappings, program);
    start_timer();
}

__attribute__((constructor)) static void on_load(void)
{
    const char *variable = secure_getenv(TIMERS_VARIABLE);
    int saved_errno = errno;

    find_next();
    if (variable && signal_is_free())
        start_sampling(variable);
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
    struct thread_start *start = has_signal ? malloc(sizeof *start) : NULL;

    find_next();
    if (!start)
        return next.pthread_create(thread, attributes, routine, argument);
    *start = (struct thread_start){routine, argument};
    int error = next.pthread_create(thread, attributes, run_thread, start);
    if (error)
        free(start);
    return error;
}
