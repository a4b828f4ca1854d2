/* high_level COMMAND...: each shell command is a region of PAPI's high-level API, named by its
 * number. One that starts with "&" is a new thread's, and "stop" is PAPI_hl_stop. */
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int step;

static void *run_region(void *command)
{
    char name[16];

    snprintf(name, sizeof name, "%d", step);
    if (PAPI_hl_region_begin(name) || system(command) || PAPI_hl_region_end(name))
        exit(1);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    for (step = 1; step < argc; step++) {
        if (strcmp(argv[step], "stop") == 0)
            PAPI_hl_stop();
        else if (*argv[step] != '&')
            run_region(argv[step]);
        else if (pthread_create(&thread, NULL, run_region, argv[step] + 1) ||
                 pthread_join(thread, NULL))
            return 1;
    }
    return 0;
}
