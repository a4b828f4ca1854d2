/* totals STEPS [stay]: known calls of regions and of a tiny function. With a second argument it
 * then stays in two open regions. */
#include <stdio.h>
#include <stdlib.h>
#include <tare.h>
#include <unistd.h>

static volatile int sink;

static __attribute__((noinline)) void tiny(void)
{
    sink++;
}

static __attribute__((noinline)) void step(void)
{
    TARE_SCOPE("step");
    for (int i = 0; i < 1000; i++)
        tiny();
    TARE_SCOPE("inner");
    TARE_MARK("mark");
}

int main(int argc, char **argv)
{
    TARE_SCOPE("run");
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        step();
    if (argc > 2) {
        TARE_SCOPE("stay");
        printf("%d\n", getpid());
        fflush(stdout);
        for (;;)
            pause();
    }
    return 0;
}
