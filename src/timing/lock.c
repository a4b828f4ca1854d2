#include "timing/lock.h"

#include <errno.h>
#include <pthread.h>

#include "base/signals.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shelter holder;
static THREAD_LOCAL unsigned depth;

struct shelter shelter_enter(void)
{
    struct shelter shelter = {.saved_errno = errno, .signals = tare_signals_block()};

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter.cancel_state);
    return shelter;
}

void shelter_leave(const struct shelter *shelter)
{
    pthread_setcancelstate(shelter->cancel_state, NULL);
    tare_signals_restore(&shelter->signals);
    errno = shelter->saved_errno;
}

void process_lock(void)
{
    struct shelter shelter = shelter_enter();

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
    shelter_leave(&shelter);
}
