/* Probes at each odd moment of a program's life. Each region is named after its moment. */
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tare.h>
#include <unistd.h>

static atomic_int blocked;

__attribute__((constructor)) static void early(void)
{
    TARE_SCOPE("constructor");
}

__attribute__((destructor)) static void late(void)
{
    TARE_SCOPE("destructor");
}

static void at_exit(void)
{
    TARE_SCOPE("atexit");
}

static void *leave_inside(void *unused)
{
    TARE_BEGIN("pthread_exit");
    pthread_exit(unused);
}

static void *stay_inside(void *unused)
{
    TARE_BEGIN("blocked");
    for (blocked = 1; blocked;)
        pause();
    return unused;
}

int main(void)
{
    static jmp_buf back;
    pthread_t thread;

    atexit(at_exit);
    TARE_BEGIN("outer");
    if (!setjmp(back)) {
        TARE_BEGIN("longjmp");
        longjmp(back, 1);
    }
    TARE_END("outer");
    pthread_create(&thread, NULL, leave_inside, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, stay_inside, NULL);
    while (!blocked)
        usleep(100);

    TARE_BEGIN("fork");
    if (fork() == 0) {
        TARE_BEGIN("child");
        TARE_END("child");
        TARE_END("fork");
        _exit(0);
    }
    wait(NULL);
    TARE_END("fork");

    for (int i = 0; i <= 1000000; i++) {
        TARE_BEGIN("warm");
        TARE_END("warm");
        if (i % 1000000 == 0)
            getppid(); /* marks the warm pairs for strace */
    }
    return 7;
}
