#include "adapters/gomp/call.h"

#include "adapters/gomp/binding.h"
#include "adapters/gomp/untraced.h"
#include "adapters/libtare.h"

THREAD_LOCAL struct membership membership;
THREAD_LOCAL struct omp_runtime *latest_runtime;

/* A binary's answer is kept, since a member of a team may be unable to ask the loader. */
static uint32_t note_of_binary(uintptr_t address)
{
    _Atomic uint32_t *kept = tare_binary_note(address);
    uint32_t note = kept ? *kept : 0;

    if (!note)
        note = runtime_note_at(address);
    if (kept)
        *kept = note;
    return note;
}

static tare_region_t enclosing_region(void)
{
    if (membership.left_out_region)
        return membership.left_out_region;
    return team_region(team_of(&membership.position));
}

struct site make_gomp_site(uint64_t key, const void *caller)
{
    enum construct construct = (key >> SITE_TAG_SHIFT) - SITE_GOMP;
    struct construct_place where = {
        .address = site_address(key), .caller = (uintptr_t)caller, .enclosing = enclosing_region()};
    struct site site = {.note = note_of_binary(where.address)};

    if (construct != NO_CONSTRUCT &&
        (site.note == NO_RUNTIME || runtime_of_note(site.note)->is_libgomp))
        site.region = construct_region(construct, where);
    return site;
}

static struct omp_runtime *recent_runtime(void)
{
    if (membership.runtime)
        return membership.runtime;
    if (membership.work)
        return membership.runtime_of_work;
    return latest_runtime && latest_runtime->start ? latest_runtime : NULL; /* it may be unloaded */
}

struct runtime_choice {
    uintptr_t address;
    struct omp_runtime *runtime;
};

static void choose_runtime(void *argument)
{
    struct runtime_choice *choice = argument;
    struct omp_runtime *recent = recent_runtime();
    struct object object;

    if (binding_of(choice->address, &object) || (!recent && likeliest_runtime(&object))) {
        latest_runtime = runtime_of(&object);
        choice->runtime = latest_runtime;
    } else if (recent) {
        choice->runtime = recent;
    }
}

struct omp_runtime *runtime_without_note(struct site site, uintptr_t address)
{
    struct runtime_choice choice = {address, &unknown_runtime};

    if (!site.note && !libtare_is_ours()) {
        site.note = untraced_note(address);
        if (site.note != NO_RUNTIME) {
            latest_runtime = runtime_of_note(site.note);
            return latest_runtime;
        }
    }
    if (site.note == NO_RUNTIME && recent_runtime())
        return recent_runtime();
    run_on_spare_stack(choose_runtime, &choice);
    return choice.runtime;
}
