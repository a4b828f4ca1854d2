/* commands COMMAND...: each shell command is a region, named by its number. An empty one does
 * nothing at all. */
#include <stdio.h>
#include <stdlib.h>
#include <tare.h>

int main(int argc, char **argv)
{
    char name[16];

    for (int i = 1; i < argc; i++) {
        snprintf(name, sizeof name, "%d", i);
        tare_begin(tare_region(name));
        if (*argv[i] && system(argv[i]) != 0)
            return 1;
        tare_end(tare_region(name));
    }
}
