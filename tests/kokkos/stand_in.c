/* Stands in for the builds of Kokkos that Debian lacks, linked statically: it has their messages,
 * and calls a tool as they do. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef VERSION
#define VERSION 406
#endif

enum {
    OPENMP = 1 << 24,
    CUDA = 2 << 24
};

/* An end follows its begin. */
enum slot {
    BEGIN_FOR = 4,
    PUSH = 10,
    BEGIN_FENCE = 21,
    SETTINGS = 27
};

static struct callbacks {
    void *slots[275];
} current;

struct callbacks get_callbacks(void) __asm__("_ZN6Kokkos5Tools12Experimental13get_callbacksEv");
struct callbacks get_callbacks(void)
{
    return current;
}

void set_callbacks(struct callbacks callbacks) __asm__(
    "_ZN6Kokkos5Tools12Experimental13set_callbacksE25Kokkos_Profiling_EventSet");
void set_callbacks(struct callbacks callbacks)
{
    current = callbacks;
}

static void pair(enum slot begin, const char *label, uint32_t device)
{
    uint64_t id;

    ((void (*)(const char *, uint32_t, uint64_t *))current.slots[begin])(label, device, &id);
    ((void (*)(uint64_t))current.slots[begin + 1])(id);
}

static void use_callbacks(void)
{
    bool wants_fences = true;

    ((void (*)(uint32_t, bool *))current.slots[SETTINGS])(1, &wants_fences);
    if (wants_fences)
        puts("fences");
    pair(BEGIN_FOR, "kernel", OPENMP);
    pair(BEGIN_FOR, "kernel", CUDA);
    pair(BEGIN_FENCE, "own fence", OPENMP);
    pair(BEGIN_FENCE, "Kokkos::idle", OPENMP);
    pair(BEGIN_FENCE, "Kokkos::waits", CUDA);
    for (int i = 0; i < 1100; i++)
        ((void (*)(const char *))current.slots[PUSH])("deep");
    for (int i = 0; i < 1100; i++)
        ((void (*)(void))current.slots[PUSH + 1])();
}

static const char *tool_name(void)
{
    const char *name = getenv("KOKKOS_PROFILE_LIBRARY");

#if VERSION >= 307
    const char *new_name = getenv("KOKKOS_TOOLS_LIBS");
    if (name)
        puts("deprecated");
    name = name ? name : new_name;
#endif
    return name;
}

/* With an argument, the program asks first, and then sets a callback of its own. */
int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1 && !tool_name())
        current.slots[PUSH] = puts;
    if (getenv("WANTS_HELP"))
        printf("Raised by Kokkos::initialize %s %s\n", VERSION >= 304 ? "--kokkos-tools-help" : "",
               VERSION >= 307 ? "--kokkos-tools-libs" : "");
    if (getenv("WANTS_ADVICE")) /* the program's own words, whatever its version */
        puts("set KOKKOS_TOOLS_LIBS");

    const char *name = tool_name();
    if (name && *name)
        printf("loads %s\n", name);
    else if (current.slots[BEGIN_FOR])
        use_callbacks();
    else if (current.slots[PUSH] == puts)
        puts("has only its own");
}
