/* The process exits while the worker of a second master, which has ended, is on its own way out.
 * With an argument, the worker has not yet come to tare's destructors. */
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <unistd.h>

typedef int mutex_call(pthread_mutex_t *);

static pthread_key_t key;
static sem_t has_stalled;
static bool stalls_at_once;
static _Thread_local bool is_leaving;
static _Thread_local int held;

static void stall(void)
{
    for (sem_post(&has_stalled);;)
        pause();
}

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
        stall();
    return status;
}

static void leave(void *unused)
{
    (void)unused;
    if (stalls_at_once)
        stall();
    is_leaving = true;
}

static void *lead_teams(void *mark)
{
    for (int i = 0; i < 5; i++) {
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num())
            pthread_setspecific(key, mark);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t master;

    stalls_at_once = argc > 1;
    return sem_init(&has_stalled, 0, 0) || pthread_key_create(&key, leave) || lead_teams(NULL) ||
           pthread_create(&master, NULL, lead_teams, argv) || pthread_join(master, NULL) ||
           sem_wait(&has_stalled);
}
