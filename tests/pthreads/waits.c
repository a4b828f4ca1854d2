/* Each case has known waits, and checks what its calls return. Its name is the argument. */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "sleepers.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;

static void take_mutex(void)
{
    errno = EDOM;
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0 && errno == EDOM);
}

static void contend(void)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
    pthread_t waiter = start_sleeper("waiter", take_mutex);
    CHECK(pthread_mutex_unlock(&mutex) == 0 && pthread_join(waiter, NULL) == 0);
}

static void make_mutex(pthread_mutex_t *made, int (*set)(pthread_mutexattr_t *, int), int value)
{
    pthread_mutexattr_t attributes;

    CHECK(pthread_mutexattr_init(&attributes) == 0 && set(&attributes, value) == 0 &&
          pthread_mutex_init(made, &attributes) == 0);
}

static void lock_twice(void)
{
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_lock(&mutex) == 0);
    CHECK(pthread_mutex_unlock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
}

static void free_locks(void)
{
    struct timespec past = {0};

    make_mutex(&mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    for (int i = 0; i < 10000; i++) {
        lock_twice();
        CHECK(pthread_cond_signal(&condition) == 0 && pthread_cond_broadcast(&condition) == 0);
        CHECK(pthread_rwlock_rdlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
    }
    CHECK(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &past) == EINVAL);
    CHECK(pthread_rwlock_timedwrlock(&rwlock, &(struct timespec){0, -1}) == EINVAL);
}

static void sleep_for_good(void)
{
    pause();
}

static void free_locks_with_threads(void)
{
    start_sleeper("idler", sleep_for_good);
    free_locks();
}

static void kinds(void)
{
    make_mutex(&mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    contend();
    lock_twice();
    make_mutex(&mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_ADAPTIVE_NP);
    contend();
    make_mutex(&mutex, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    contend();
    make_mutex(&mutex, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
    contend();
    make_mutex(&mutex, pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
    contend();
    CHECK(pthread_mutex_unlock(&mutex) == EPERM);
    CHECK(pthread_mutex_lock(&mutex) == 0);
    CHECK(pthread_mutex_lock(&mutex) == EDEADLK);
}

static _Atomic int was_seen_asleep;

static void die_holding(void)
{
    pthread_mutex_lock(&mutex);
    while (!was_seen_asleep)
        usleep(1000);
    await_sleep(getpid());
}

static void robust(void)
{
    make_mutex(&mutex, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    start_sleeper("holder", die_holding);
    was_seen_asleep = 1;
    CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_unlock(&mutex) == 0);
    CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
    CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
}

static void hold_for_good(void)
{
    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    pthread_barrier_init(&barrier, NULL, 1);
    pthread_barrier_wait(&barrier); /* a thread that never ends has the name of its first wait */
    pause();
}

static void timeouts(void)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    pthread_t holder = start_sleeper("holder", hold_for_good);
    struct timespec real = in_ms(CLOCK_REALTIME, 1), steady = in_ms(CLOCK_MONOTONIC, 2);

    CHECK(pthread_mutex_timedlock(&mutex, &real) == ETIMEDOUT);
    CHECK(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &steady) == ETIMEDOUT);
    CHECK(pthread_rwlock_timedrdlock(&rwlock, &real) == ETIMEDOUT);
    CHECK(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &steady) == ETIMEDOUT);
    pthread_mutex_lock(&own);
    CHECK(pthread_cond_timedwait(&condition, &own, &real) == ETIMEDOUT);
    CHECK(pthread_cond_clockwait(&condition, &own, CLOCK_MONOTONIC, &steady) == ETIMEDOUT);
    CHECK(pthread_timedjoin_np(holder, NULL, &real) == ETIMEDOUT);
}

static void write_once(void)
{
    CHECK(pthread_rwlock_wrlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
}

static void readers(void)
{
    pthread_rwlock_rdlock(&rwlock);
    pthread_t writer = start_sleeper("writer", write_once);
    pthread_rwlock_unlock(&rwlock);
    pthread_join(writer, NULL);
}

static void unlock(void *locked)
{
    CHECK(pthread_mutex_unlock(locked) == 0);
}

static void await_signal(void)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    CHECK(pthread_cond_wait(&condition, &mutex) == 0);
    pthread_cleanup_pop(1);
}

static void signals(void)
{
    pthread_t first = start_sleeper("first", await_signal);

    pthread_cond_signal(&condition);
    pthread_join(first, NULL);
    pthread_t second = start_sleeper("second", await_signal);
    pthread_t third = start_sleeper("third", await_signal);
    pthread_cond_broadcast(&condition);
    pthread_join(second, NULL);
    pthread_join(third, NULL);
}

static void meet(void)
{
    pthread_barrier_wait(&barrier);
}

static void meeting(void)
{
    pthread_barrier_init(&barrier, NULL, 3);
    pthread_t first = start_sleeper("first", meet), second = start_sleeper("second", meet);
    int result = pthread_barrier_wait(&barrier);
    CHECK(result == PTHREAD_BARRIER_SERIAL_THREAD);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static void *leave(void *result)
{
    pthread_setname_np(pthread_self(), "leaver");
    pthread_exit(result);
}

static void cancellation(void)
{
    pthread_t thread = start_sleeper("cancelled", await_signal);
    pthread_attr_t small;
    void *result;

    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    CHECK(pthread_create(&thread, &small, leave, &mutex) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == &mutex);
    pthread_attr_setstacksize(&small, (size_t)1 << 60);
    CHECK(pthread_create(&thread, &small, leave, NULL) == EAGAIN);
}

static sigjmp_buf way_out;

static void jump(int signal)
{
    siglongjmp(way_out, signal);
}

static void wait_again_after_jump(void)
{
    struct timespec past = {0};

    if (!sigsetjmp(way_out, 1))
        pthread_mutex_lock(&mutex);
    CHECK(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
}

static void handler(void)
{
    signal(SIGUSR1, jump);
    pthread_mutex_lock(&mutex);
    pthread_t waiter = start_sleeper("waiter", wait_again_after_jump);
    pthread_kill(waiter, SIGUSR1);
    pthread_join(waiter, NULL);
}

static void processes(void)
{
    pthread_mutex_t *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int status;

    make_mutex(shared, pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
    contend();
    pthread_mutex_lock(shared);
    pid_t child = fork();
    if (!child) {
        CHECK(pthread_mutex_lock(shared) == 0);
        contend();
        exit(0);
    }
    await_sleep(child);
    pthread_mutex_unlock(shared);
    CHECK(wait(&status) == child && status == 0);
}

static void killed(void)
{
    start_sleeper("waiter", await_signal);
    raise(SIGKILL);
}

static void frequent(void)
{
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < 300000; i++)
        CHECK(pthread_cond_timedwait(&condition, &mutex, &(struct timespec){-1, 0}) == ETIMEDOUT);
}

int main(int argc, char **argv)
{
#define CASE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(contend), CASE(free_locks),   CASE(free_locks_with_threads),
                 CASE(kinds),   CASE(robust),       CASE(timeouts),
                 CASE(readers), CASE(signals),      CASE(meeting),
                 CASE(handler), CASE(cancellation), CASE(processes),
                 CASE(killed),  CASE(frequent)};

    pthread_setname_np(pthread_self(), "main");
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
