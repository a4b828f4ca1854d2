#include "timing/lock.h"

#include "base/signals.h"

/* A team's threads come for it together, and it is held for less time than a sleep takes. */
static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static struct saved_interruptions holder;
static THREAD_LOCAL unsigned depth;

void process_lock(void)
{
    struct saved_interruptions saved = {0};

    if (!tare_is_on_spare_stack())
        saved = interruptions_block();
    if (depth++)
        return; /* the outer saved stays up */
    pthread_mutex_lock(&mutex);
    holder = saved;
}

void process_unlock(void)
{
    if (--depth)
        return;
    struct saved_interruptions saved = holder;
    pthread_mutex_unlock(&mutex);
    if (!tare_is_on_spare_stack())
        interruptions_restore(&saved);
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
    return tare_on_spare_stack(call_locked, &(struct call){work, argument});
}
