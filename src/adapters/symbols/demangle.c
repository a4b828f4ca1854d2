#include <string.h>

#include "adapters/symbols/symbols.h"

/* Where there are C++ names, the program has loaded this. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status)
    __attribute__((weak));

char *symbols_demangle(const char *name)
{
    /* It would also take a C function named f for the type float. */
    return __cxa_demangle && strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL)
                                                         : NULL;
}
