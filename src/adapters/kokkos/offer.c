/* Gives Kokkos our callbacks at the moment when it looks for a tool in the environment. Its
 * question is only the signal, and gets the true answer.
 *
 * No variable could name our tool safely. Kokkos before 3.7 reads only the old one, and later ones
 * warn of it. It also ends the program if a script, an option or a setting names another tool, and
 * a tool replaces the program's own callbacks. This way round, any tool replaces ours. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/kokkos/copy.h"
#include "adapters/libtare.h"
#include "adapters/next.h"
#include "base/array.h"
#include "base/log.h"
#include "record/job.h"

#define TOOL TARE_LIBDIR "/libtare-kokkos.so.1"
#define OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY"
#define NEW_VARIABLE "KOKKOS_TOOLS_LIBS"
#define HAS_OWN_TOOL "it takes one tool, and the program has its own"

static const char *const callback_names[] = {[4] = "kokkosp_begin_parallel_for",
                                             "kokkosp_end_parallel_for",
                                             "kokkosp_begin_parallel_reduce",
                                             "kokkosp_end_parallel_reduce",
                                             "kokkosp_begin_parallel_scan",
                                             "kokkosp_end_parallel_scan",
                                             "kokkosp_push_profile_region",
                                             "kokkosp_pop_profile_region",
                                             [14] = "kokkosp_create_profile_section",
                                             "kokkosp_start_profile_section",
                                             "kokkosp_stop_profile_section",
                                             [18] = "kokkosp_profile_event",
                                             "kokkosp_begin_deep_copy",
                                             "kokkosp_end_deep_copy",
                                             "kokkosp_begin_fence",
                                             "kokkosp_end_fence",
                                             [27] = "kokkosp_request_tool_settings"};

static const char *tool_option;

/* Kokkos removes its options before it reads the environment. */
__attribute__((constructor)) static void on_load(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        if (strncmp(arguments[i], "--kokkos-tools-lib", strlen("--kokkos-tools-lib")) == 0)
            tool_option = arguments[i];
}

static void stand_aside(const char *cause, const char *variable_to_set)
{
    static atomic_bool has_logged;

    if (atomic_exchange(&has_logged, true) || !tare_is_first_rank())
        return;
    if (variable_to_set)
        tare_log("Kokkos is not traced: %s; set %s=" TOOL, cause, variable_to_set);
    else
        tare_log("Kokkos is not traced: %s", cause);
}

static bool load_tool(struct callbacks *ours)
{
    void *tool = dlopen(TOOL, RTLD_NOW);

    for (size_t i = 0; tool && i < COUNT_OF(callback_names); i++)
        if (callback_names[i])
            ours->slots[i] = dlsym(tool, callback_names[i]);
    return tool;
}

/* This runs at each question. A program that has Kokkos linked statically may ask first, and then
 * set callbacks of its own, so it may have to take ours away again. */
static void set_callbacks(const struct kokkos *kokkos, const struct callbacks *ours)
{
    struct callbacks present = kokkos->get_callbacks();
    bool has_ours = false, has_others = false;

    for (size_t i = 0; i < CALLBACKS_MAX; i++) {
        if (present.slots[i] && present.slots[i] == ours->slots[i]) {
            present.slots[i] = NULL;
            has_ours = true;
        }
        has_others |= present.slots[i] != NULL;
    }
    if (has_others)
        stand_aside(HAS_OWN_TOOL, NULL);
    if (has_others && has_ours)
        kokkos->set_callbacks(present);
    if (!has_others && !has_ours)
        kokkos->set_callbacks(*ours);
}

/* Out of line, so that other calls of getenv do not need its stack. */
__attribute__((noinline)) static void offer(const char *variable)
{
    const char *old = NEXT(getenv)(OLD_VARIABLE), *new = NEXT(getenv)(NEW_VARIABLE);
    struct callbacks ours = {0};
    struct kokkos kokkos;

    if (!kokkos_at(variable, &kokkos) || !libtare_is_ours())
        return;
    bool is_new = kokkos_has_text(&kokkos, "--kokkos-tools-libs");
    const char *chosen = tool_option ? tool_option : is_new && new ? new : old;
    if (chosen && strstr(chosen, "libtare-kokkos.so"))
        return;

    if (chosen && *chosen)
        stand_aside(HAS_OWN_TOOL, NULL);
    else if (kokkos_fences_for_tools(&kokkos))
        stand_aside("before version 3.4, it adds fences for any tool", NULL);
    else if (!kokkos_find_functions(&kokkos))
        stand_aside("its symbols are missing, as in a stripped program",
                    is_new ? NEW_VARIABLE : OLD_VARIABLE);
    else if (!load_tool(&ours))
        stand_aside(dlerror(), NULL);
    else
        set_callbacks(&kokkos, &ours);
}

/* The resolver of another library's IFUNC may call us before our own addresses are filled in. */
static bool is_relocated(void)
{
    static const void *const volatile self = (const void *)&self;

    return self == &self;
}

char *getenv(const char *name)
{
    if (!is_relocated())
        return NULL; /* as libc's does so early */
    if (name[0] == 'K' && (strcmp(name, OLD_VARIABLE) == 0 || strcmp(name, NEW_VARIABLE) == 0)) {
        int saved_errno = errno;
        offer(name);
        errno = saved_errno;
    }
    return NEXT(getenv)(name);
}
