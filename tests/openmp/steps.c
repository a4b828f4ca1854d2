/* Short parallel regions: a uniform series, or a seeded mix of what interrupts such a series. */
#include <pthread.h>
#include <stdlib.h>
#include <tare.h>
#include <unistd.h>

static void plain(int threads)
{
#pragma omp parallel num_threads(threads)
    __asm__ volatile("");
}

static void with_contents(int choice)
{
#pragma omp parallel num_threads(2)
    {
        TARE_SCOPE("inside");
        if (choice == 0)
            plain(2);
        if (choice == 1)
            usleep(300);
#pragma omp barrier
    }
}

static void *mix(void *unused)
{
    unsigned seed = 1;

    for (int i = 0; i < 3000; i++) {
        int choice = rand_r(&seed) % 60;
        if (choice < 4)
            with_contents(choice);
        else if (choice == 4)
            usleep(100);
        else
            plain(choice == 5 ? 1 : 2);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t second_master;

    if (argc > 1) {
        for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
            plain(1);
        return 0;
    }
    mix(NULL);
    return pthread_create(&second_master, NULL, mix, NULL) || pthread_join(second_master, NULL);
}
