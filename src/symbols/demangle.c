#include "symbols/demangle.h"

#include <stdio.h>
#include <string.h>

#ifdef HAVE_DEMANGLE
/* From GCC's libsupc++: what __cxa_demangle calls. */
int __gcclibcxx_demangle_callback(const char *symbol, void (*take)(const char *, size_t, void *),
                                  void *context);

static void append(const char *piece, size_t size, void *name)
{
    size_t length = strlen(name);

    snprintf((char *)name + length, TRACE_TEXT_MAX + 1 - length, "%.*s", (int)size, piece);
}
#endif

void tare_demangle(char name[TRACE_TEXT_MAX + 1], const char *symbol)
{
#ifdef HAVE_DEMANGLE
    name[0] = '\0';
    /* It would also take a C function named f for the type float. */
    if (strncmp(symbol, "_Z", 2) == 0 && __gcclibcxx_demangle_callback(symbol, append, name) == 0)
        return;
#endif
    snprintf(name, TRACE_TEXT_MAX + 1, "%s", symbol);
}
