/* measure EVENTS [COMMAND...]: starts one set of a comma-separated list, and prints its values, or
 * PAPI's error code, after each shell command. An empty command only reads. */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    static long long values[1024];
    int set = PAPI_NULL, error = 0;

    if (argc < 2 || PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        PAPI_create_eventset(&set))
        return 2;
    if (!*argv[1])
        return 0;
    for (char *rest = argv[1]; rest && !error;)
        error = PAPI_add_named_event(set, strsep(&rest, ","));
    if (!error)
        error = PAPI_start(set);
    if (error) {
        printf("error %d\n", error);
        return 1;
    }
    for (int step = 2; step < argc; step++) {
        if (*argv[step] && system(argv[step]) != 0)
            return 3;
        error = PAPI_read(set, values);
        if (error)
            printf("error %d", error);
        for (int i = 0; !error && i < PAPI_num_events(set); i++)
            printf("%s%lld", i ? " " : "", values[i]);
        puts("");
        fflush(stdout);
    }
    return PAPI_stop(set, values) != PAPI_OK;
}
