/* Offers our tool to Kokkos, at the moment when it looks for one in the environment.
 *
 * `tare record` cannot set those variables. Kokkos before 3.7 reads only the old one, and later
 * ones warn of it. They also end the program if a script or an option then names another tool. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/kokkos/traits.h"
#include "adapters/libtare.h"
#include "adapters/next.h"
#include "base/log.h"
#include "record/job.h"

#define TOOL TARE_LIBDIR "/libtare-kokkos.so.1"
#define OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY"
#define NEW_VARIABLE "KOKKOS_TOOLS_LIBS"

static const char *tool_option;

/* Kokkos removes its options before it reads the environment. */
__attribute__((constructor)) static void on_load(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        if (strncmp(arguments[i], "--kokkos-tools-lib", strlen("--kokkos-tools-lib")) == 0)
            tool_option = arguments[i];
}

static char *stand_aside(const char *cause)
{
    static atomic_bool has_logged;

    if (!atomic_exchange(&has_logged, true) && tare_is_first_rank())
        tare_log("Kokkos is not traced: %s", cause);
    return NULL;
}

static char *offer(const char *variable)
{
    const char *old = NEXT(getenv)(OLD_VARIABLE), *new = NEXT(getenv)(NEW_VARIABLE);
    struct kokkos kokkos;

    if (!kokkos_at(variable, &kokkos) || !libtare_is_ours())
        return NULL;
    bool is_new = kokkos_has_text(&kokkos, NEW_VARIABLE);
    if (strcmp(variable, is_new ? NEW_VARIABLE : OLD_VARIABLE) != 0)
        return NULL;

    const char *chosen = tool_option ? tool_option : is_new && new ? new : old;
    if (chosen && (!*chosen || strstr(chosen, "libtare-kokkos.so")))
        return NULL;
    if (chosen || kokkos_has_callbacks(&kokkos))
        return stand_aside("it takes one tool, and the program has its own");
    if (kokkos_fences_for_tools(&kokkos))
        return stand_aside("before version 3.4, it adds fences for any tool");
    if (kokkos_announces_tools(&kokkos))
        return stand_aside("it was built to print the name of any tool");
    return TOOL;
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
    char *value = NEXT(getenv)(name);
    if (name[0] != 'K' || (strcmp(name, OLD_VARIABLE) != 0 && strcmp(name, NEW_VARIABLE) != 0))
        return value;

    int saved_errno = errno;
    char *tool = offer(name);
    errno = saved_errno;
    return tool ? tool : value;
}
