#include "adapters/refusal.h"

#include <stdatomic.h>
#include <string.h>

#include "base/build.h"
#include "base/objects.h"

/* `tare record` preloads this adapter into every process, and it checks libtare's build as soon as
 * it is loaded. */
#define FUNCTION_HOOKS TARE_LIBDIR "/libtare-functions.so.1"

static bool is_function_hooks(const struct object *object, void *unused)
{
    (void)unused;
    return strcmp(object->name, FUNCTION_HOOKS) == 0;
}

/* So that a process gets one line, and not one for each adapter. */
static bool another_adapter_logs(void)
{
    struct object hooks;

    return tare_object_find(is_function_hooks, NULL, &hooks) &&
           hooks.name != object_path(tare_build);
}

bool libtare_is_refused(struct libtare libtare)
{
    static atomic_bool has_logged;

    if (libtare.build && strcmp(libtare.build(), tare_build) == 0)
        return false;
    if (atomic_exchange(&has_logged, true))
        return true;
    if (!another_adapter_logs() && libtare.is_first_rank())
        libtare.log(BUILDS_DIFFER, object_path(tare_build), object_path(libtare.log));
    return true;
}
