#include "timing/lock.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shelter holder;
static THREAD_LOCAL unsigned depth;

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
