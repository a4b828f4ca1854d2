#include "timing/lock.h"

#include "base/signals.h"

/* A team's threads come for it together, and it is held for less time than a sleep takes. */
static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static struct shelter holder;
static THREAD_LOCAL unsigned depth;

void process_lock(void)
{
    struct shelter shelter = {0};

    if (!tare_is_aside())
        shelter = shelter_enter();
    if (depth++)
        return; /* the outer shelter stays up */
    pthread_mutex_lock(&mutex);
    holder = shelter;
}

void process_unlock(void)
{
    if (--depth)
        return;
    struct shelter shelter = holder;
    pthread_mutex_unlock(&mutex);
    if (!tare_is_aside())
        shelter_leave(&shelter);
}

struct call {
    void (*work)(void *);
    void *argument;
};

static void call_locked(void *argument)
{
    const struct call *call = argument;

    process_lock();
    call->work(call->argument);
    process_unlock();
}

bool process_run_locked(void (*work)(void *), void *argument)
{
    return tare_aside(call_locked, &(struct call){work, argument});
}
