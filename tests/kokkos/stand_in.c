/* Stands in for the builds of Kokkos that Debian lacks, linked statically: it has their messages,
 * and calls a tool as they do. */
#include <dlfcn.h>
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

bool has_callbacks(void) __asm__("_ZN6Kokkos5Tools20profileLibraryLoadedEv");
bool has_callbacks(void)
{
    return getenv("HAS_CALLBACKS");
}

static void *tool;

static void pair(const char *begin, const char *end, const char *label, uint32_t device)
{
    uint64_t id;

    ((void (*)(const char *, uint32_t, uint64_t *))dlsym(tool, begin))(label, device, &id);
    ((void (*)(uint64_t))dlsym(tool, end))(id);
}

static void use_tool(void)
{
    bool wants_fences = true;

    ((void (*)(uint32_t, bool *))dlsym(tool, "kokkosp_request_tool_settings"))(1, &wants_fences);
    if (wants_fences)
        puts("fences");
    pair("kokkosp_begin_parallel_for", "kokkosp_end_parallel_for", "kernel", OPENMP);
    pair("kokkosp_begin_parallel_for", "kokkosp_end_parallel_for", "kernel", CUDA);
    pair("kokkosp_begin_fence", "kokkosp_end_fence", "own fence", OPENMP);
    pair("kokkosp_begin_fence", "kokkosp_end_fence", "Kokkos::idle", OPENMP);
    pair("kokkosp_begin_fence", "kokkosp_end_fence", "Kokkos::waits", CUDA);
    for (int i = 0; i < 1100; i++)
        ((void (*)(const char *))dlsym(tool, "kokkosp_push_profile_region"))("deep");
    for (int i = 0; i < 1100; i++)
        ((void (*)(void))dlsym(tool, "kokkosp_pop_profile_region"))();
}

int main(void)
{
    const char *name = getenv("KOKKOS_PROFILE_LIBRARY");

#if VERSION >= 307
    const char *new_name = getenv("KOKKOS_TOOLS_LIBS");
    if (name)
        puts("deprecated");
    if (name && new_name)
        abort();
    name = name ? name : new_name;
#endif
#if VERSION >= 304
    if (getenv("WANTS_HELP"))
        puts("Tool has not provided a help message");
#endif
    if (!name || !*name)
        return 0;
#ifdef ANNOUNCES
    puts("KokkosP: Library Loaded");
#endif
    if ((tool = dlopen(name, RTLD_NOW | RTLD_GLOBAL)))
        use_tool();
    else
        printf("Unable to load KokkosP library: %s\n", name);
}
