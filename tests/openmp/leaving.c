/* The process exits while a worker, whose master has ended, is on its own way out. */
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <unistd.h>

typedef int mutex_call(pthread_mutex_t *);

static pthread_key_t key;
static sem_t has_stalled;
static _Thread_local bool is_leaving;
static _Thread_local int held;

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    held++;
    return ((mutex_call *)dlsym(RTLD_NEXT, "pthread_mutex_lock"))(mutex);
}

/* The leaving worker stalls for good, as soon as that blocks no other thread. */
int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    int status = ((mutex_call *)dlsym(RTLD_NEXT, "pthread_mutex_unlock"))(mutex);

    if (--held == 0 && is_leaving)
        for (sem_post(&has_stalled);;)
            pause();
    return status;
}

static void leave(void *unused)
{
    (void)unused;
    is_leaving = true;
}

static void *lead_team(void *unused)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num())
        pthread_setspecific(key, &key);
    return unused;
}

int main(void)
{
    pthread_t master;

    return sem_init(&has_stalled, 0, 0) || pthread_key_create(&key, leave) ||
           pthread_create(&master, NULL, lead_team, NULL) || pthread_join(master, NULL) ||
           sem_wait(&has_stalled);
}
