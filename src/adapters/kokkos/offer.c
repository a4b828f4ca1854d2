/* Wraps getenv, to give Kokkos our callbacks at the moment when it looks for a tool in the
 * environment. Kokkos still gets the variable's true value.
 *
 * Naming our tool in a variable would not be safe. Kokkos before 3.7 reads only the old variable,
 * and later versions warn of it. Kokkos also ends the program if a script, an option or a setting
 * names another tool, and a tool replaces the program's own callbacks. As it is done here, any
 * other tool replaces ours. */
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

/* By their index in struct kokkos_callbacks. */
static const char *const callback_names[] = {
    [4] = "kokkosp_begin_parallel_for",
    [5] = "kokkosp_end_parallel_for",
    [6] = "kokkosp_begin_parallel_reduce",
    [7] = "kokkosp_end_parallel_reduce",
    [8] = "kokkosp_begin_parallel_scan",
    [9] = "kokkosp_end_parallel_scan",
    [10] = "kokkosp_push_profile_region",
    [11] = "kokkosp_pop_profile_region",
    [14] = "kokkosp_create_profile_section",
    [15] = "kokkosp_start_profile_section",
    [16] = "kokkosp_stop_profile_section",
    [18] = "kokkosp_profile_event",
    [19] = "kokkosp_begin_deep_copy",
    [20] = "kokkosp_end_deep_copy",
    [21] = "kokkosp_begin_fence",
    [22] = "kokkosp_end_fence",
    [27] = "kokkosp_request_tool_settings",
};

static const char *tool_option;

/* Kokkos removes its options before it reads the environment. */
__attribute__((constructor)) static void on_load(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        if (strncmp(arguments[i], "--kokkos-tools-lib", strlen("--kokkos-tools-lib")) == 0)
            tool_option = arguments[i];
}

static void log_not_traced(const char *cause, const char *variable_to_set)
{
    static atomic_bool has_logged;

    if (atomic_exchange(&has_logged, true) || !tare_is_first_rank())
        return;
    if (variable_to_set)
        tare_log("Kokkos is not traced: %s; set %s=" TOOL, cause, variable_to_set);
    else
        tare_log("Kokkos is not traced: %s", cause);
}

static bool load_tool(struct kokkos_callbacks *ours)
{
    void *tool = dlopen(TOOL, RTLD_NOW);

    for (size_t i = 0; tool && i < COUNT_OF(callback_names); i++)
        if (callback_names[i])
            ours->slots[i] = dlsym(tool, callback_names[i]);
    return tool;
}

/* This runs each time that Kokkos reads a variable. A program that has Kokkos linked statically may
 * read one first, and then set callbacks of its own, so ours may have to be taken away again. */
static void set_callbacks(const struct kokkos *kokkos, const struct kokkos_callbacks *ours)
{
    struct kokkos_callbacks present = kokkos->get_callbacks();
    bool has_ours = false, has_others = false;

    for (size_t i = 0; i < CALLBACKS_MAX; i++) {
        if (present.slots[i] && present.slots[i] == ours->slots[i]) {
            present.slots[i] = NULL;
            has_ours = true;
        }
        if (present.slots[i])
            has_others = true;
    }
    if (has_others)
        log_not_traced(HAS_OWN_TOOL, NULL);
    if (has_others && has_ours)
        kokkos->set_callbacks(present);
    if (!has_others && !has_ours)
        kokkos->set_callbacks(*ours);
}

/* The option or the variable's value by which the user has named a tool, or NULL. */
static const char *chosen_tool(bool reads_new_variable)
{
    if (tool_option)
        return tool_option;
    const char *tool = reads_new_variable ? NEXT(getenv)(NEW_VARIABLE) : NULL;
    return tool ? tool : NEXT(getenv)(OLD_VARIABLE);
}

/* `variable` is the caller's own string, which shows whether the caller is Kokkos. This is out of
 * line, so that other calls of getenv do not need its stack. */
__attribute__((noinline)) static void offer(const char *variable)
{
    struct kokkos_callbacks ours = {0};
    struct kokkos kokkos;

    if (!kokkos_at(variable, &kokkos) || !libtare_is_ours())
        return;
    bool is_new = kokkos_has_text(&kokkos, "--kokkos-tools-libs");
    const char *chosen = chosen_tool(is_new);
    if (chosen && strstr(chosen, "libtare-kokkos.so"))
        return;

    if (chosen && *chosen)
        log_not_traced(HAS_OWN_TOOL, NULL);
    else if (kokkos_fences_for_tools(&kokkos))
        log_not_traced("before version 3.4, it adds fences for any tool", NULL);
    else if (!kokkos_find_functions(&kokkos))
        log_not_traced("its symbols are missing, as in a stripped program",
                       is_new ? NEW_VARIABLE : OLD_VARIABLE);
    else if (!load_tool(&ours))
        log_not_traced(dlerror(), NULL);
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
