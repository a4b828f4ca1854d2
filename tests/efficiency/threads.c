/* threads spin | kill | COUNT: two threads that each need 0.15 s of a processor beside one that
 * sleeps, the same with a kill at the end, or COUNT short threads in turn. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <tare.h>
#include <time.h>
#include <unistd.h>

static void *spin(void *unused)
{
    TARE_SCOPE("spin");
    for (struct timespec ran = {0}; ran.tv_nsec < 150000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ran);
    return unused;
}

static void *rest(void *microseconds)
{
    TARE_SCOPE("rest");
    usleep(*(unsigned *)microseconds);
    return NULL;
}

int main(int argc, char **argv)
{
    static unsigned briefly = 100, for_ever = 1000000000;
    long count = strtol(argv[argc - 1], NULL, 10);
    pthread_t thread;

    for (long i = 0; i < count; i++)
        if (pthread_create(&thread, NULL, rest, &briefly) || pthread_join(thread, NULL))
            return 1;
    if (count)
        return 0;
    if (pthread_create(&thread, NULL, rest, &for_ever) || pthread_create(&thread, NULL, spin, NULL))
        return 1;
    spin(NULL);
    pthread_join(thread, NULL);
    return strcmp(argv[1], "kill") == 0 ? raise(SIGKILL) : 0;
}
