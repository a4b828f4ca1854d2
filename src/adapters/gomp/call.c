#include "adapters/gomp/call.h"

#include "adapters/gomp/binding.h"
#include "adapters/gomp/untraced.h"
#include "adapters/libtare.h"

THREAD_LOCAL struct membership member;
THREAD_LOCAL struct runtime *latest_runtime;

/* A binary's answer is kept, since a member of a team may be unable to ask the loader. */
static uint32_t runtime_note(uintptr_t address)
{
    _Atomic uint32_t *kept = tare_binary_note(address);
    uint32_t note = kept ? *kept : 0;
    struct object object;

    if (!note)
        note = binding_of(address, &object) ? runtime_of(&object) - runtimes + 1 : NO_RUNTIME;
    if (kept)
        *kept = note;
    return note;
}

struct site make_site(uint64_t key, const void *caller)
{
    enum construct construct = (key >> SITE_TAG_SHIFT) - SITE_GOMP;
    struct construct_place where = {site_address(key), (uintptr_t)caller,
                                    member.left_out ? member.left_out
                                                    : team_region(team_of(&member.place))};
    struct site site = {.note = runtime_note(where.address)};

    if (construct != NO_CONSTRUCT &&
        (site.note == NO_RUNTIME || runtimes[site.note - 1].is_libgomp))
        site.region = construct_name(construct, where);
    return site;
}

static struct runtime *recent_runtime(void)
{
    if (member.runtime)
        return member.runtime;
    if (member.work)
        return member.runtime_of_work;
    return latest_runtime && latest_runtime->start ? latest_runtime : NULL; /* it may be unloaded */
}

struct question {
    uintptr_t address;
    struct runtime *runtime;
};

static void choose_runtime(void *argument)
{
    struct question *question = argument;
    struct runtime *recent = recent_runtime();
    struct object object;

    if (binding_of(question->address, &object) || (!recent && likeliest_runtime(&object)))
        question->runtime = latest_runtime = runtime_of(&object);
    else if (recent)
        question->runtime = recent;
}

struct runtime *runtime_without_note(struct site site, uintptr_t address)
{
    struct question question = {address, &unknown_runtime};

    if (!site.note && !libtare_is_ours() && (site.note = untraced_note(address)) != NO_RUNTIME)
        return latest_runtime = &runtimes[site.note - 1];
    if (site.note == NO_RUNTIME && recent_runtime())
        return recent_runtime();
    run_on_spare_stack(choose_runtime, &question);
    return question.runtime;
}
