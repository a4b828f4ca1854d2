#include "timing/lock.h"

#include "base/signals.h"

/* It spins before it sleeps: a team's threads come for it together, and each holds it for less time
 * than a sleep takes. */
static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static struct saved_interruptions saved_by_holder;
static THREAD_LOCAL unsigned depth;

void process_lock(void)
{
    struct saved_interruptions saved = {0};

    if (!tare_is_on_spare_stack())
        saved = interruptions_block();
    if (depth++)
        return; /* the outermost process_unlock restores what was saved first */
    pthread_mutex_lock(&mutex);
    saved_by_holder = saved;
}

void process_unlock(void)
{
    if (--depth)
        return;
    struct saved_interruptions saved = saved_by_holder;
    pthread_mutex_unlock(&mutex);
    if (!tare_is_on_spare_stack())
        interruptions_restore(&saved);
}

struct locked_work {
    void (*work)(void *);
    void *argument;
};

static void run_locked(void *argument)
{
    const struct locked_work *locked = argument;

    process_lock();
    locked->work(locked->argument);
    process_unlock();
}

bool process_run_locked(void (*work)(void *), void *argument)
{
    return tare_on_spare_stack(run_locked, &(struct locked_work){work, argument});
}
