#include "adapters/ompt/places.h"

#include <string.h>
#include <unwind.h>

#include "adapters/dynamic.h"
#include "base/spare_stack.h"

struct object runtime_object;
static uintptr_t gcc_single, gcc_single_size; /* the runtime's GOMP_single_start */

void places_start(const void *inside)
{
    if (!tare_object_at((uintptr_t)inside, &runtime_object))
        return;
    const ElfW(Sym) *symbol = dynamic_symbol(
        (struct dynamic){runtime_object.bias, runtime_object.dynamic}, "GOMP_single_start");
    if (symbol) {
        gcc_single = runtime_object.bias + symbol->st_value;
        gcc_single_size = symbol->st_size;
    }
}

bool is_gcc_single(const void *address)
{
    return (uintptr_t)address - gcc_single < gcc_single_size;
}

static bool is_in_program(uintptr_t address)
{
    struct object object;

    if (!tare_object_at(address, &object))
        return false;
    /* A runtime that is linked statically cannot be told from the program. */
    if (object.name[0] && object.start == runtime_object.start)
        return false;
    return strncmp(basename(object.name), "libtare", strlen("libtare")) != 0;
}

struct site make_ompt_site(uint64_t key, const void *unused)
{
    enum construct construct = (key >> SITE_TAG_SHIFT) - SITE_OMPT;
    uintptr_t address = is_in_program(site_address(key)) ? site_address(key) : 0;

    (void)unused;
    if (construct == BARRIER && !address && site_address(key))
        return (struct site){0}; /* its name depends on the team */
    struct construct_place where = {.address = address,
                                    .enclosing = team_region(team_of(&self.team))};
    return (struct site){.region = construct_region(construct, where)};
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *found)
{
    uintptr_t address = _Unwind_GetIP(frame);

    if (is_in_runtime((void *)address) || !is_in_program(address))
        return _URC_NO_REASON;
    *(uintptr_t *)found = address;
    return _URC_END_OF_STACK;
}

static void walk_stack(void *found)
{
    _Unwind_Backtrace(visit_frame, found);
}

const void *find_call_into_runtime(void)
{
    uint64_t since = tare_now();
    uintptr_t found = 0;

    tare_on_spare_stack(walk_stack, &found);
    tare_stalled_since(since);
    return (const void *)found;
}
