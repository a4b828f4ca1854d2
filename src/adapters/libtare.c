#include "adapters/libtare.h"

#include <errno.h>

#include "adapters/refusal.h"
#include "base/build.h"
#include "base/log.h"
#include "base/spare_stack.h"
#include "record/job.h"
#include "timing/sites.h"
#include "timing/timed_calls.h"

#pragma weak tare_library_build

/* The empty table, which the adapter searches until it knows that libtare is of this build. */
static struct site_slot no_site;
static const struct site_table no_sites = {.slots = &no_site};
const struct site_table *_Atomic visible_sites = &no_sites;

THREAD_LOCAL int32_t until_timed_call;

bool libtare_is_ours(void)
{
    static atomic_bool is_refused;

    if (MOSTLY(visible_sites != &no_sites))
        return true;
    if (is_refused)
        return false;
    struct libtare libtare = {
        .build = tare_library_build, .is_first_rank = tare_is_first_rank, .log = tare_log};
    if (libtare_is_refused(libtare)) {
        is_refused = true;
        return false;
    }
    visible_sites = &tare_sites;
    return true;
}

struct site site_add(uint64_t key, site_maker *make, const void *context)
{
    if (!libtare_is_ours())
        return (struct site){0};
    return tare_site_add(key, make, context);
}

void run_on_spare_stack(void (*work)(void *), void *argument)
{
    int saved_errno = errno;

    if (!libtare_is_ours() || !tare_on_spare_stack(work, argument))
        work(argument);
    errno = saved_errno;
}
