#include "adapters/gomp/call.h"

#include "adapters/gomp/binding.h"
#include "base/aside.h"

THREAD_LOCAL struct membership member;

/* That of the latest call whose address told. */
static THREAD_LOCAL struct runtime *latest_runtime;

/* A binary's answer is kept, since a member of a team may be unable to ask the loader. */
static uint32_t runtime_number(uintptr_t address)
{
    _Atomic uint32_t *kept = tare_binary_note(address);
    uint32_t number = kept ? *kept : 0;
    struct object object;

    if (!number && binding_of(address, &object))
        number = runtime_of(&object) - runtimes + 1;
    if (kept && number)
        *kept = number;
    return number;
}

struct site make_site(uint64_t key, const void *caller)
{
    enum construct construct = (key >> SITE_TAG_SHIFT) - SITE_GOMP;
    struct construct_place where = {site_address(key), (uintptr_t)caller,
                                    team_region(member.next.member.team)};
    struct site site = {.note = runtime_number(where.address)};

    if (site.note)
        latest_runtime = &runtimes[site.note - 1];
    if (construct != NO_CONSTRUCT && (!site.note || latest_runtime->is_libgomp))
        site.region = construct_name(construct, where);
    return site;
}

struct question {
    uintptr_t address;
    struct runtime *runtime;
};

static void choose_runtime(void *argument)
{
    struct question *question = argument;
    struct runtime *recent = member.runtime ? member.runtime : latest_runtime;
    struct object object;

    if (binding_of(question->address, &object) || (!recent && first_runtime(&object)))
        question->runtime = runtime_of(&object);
    else if (recent)
        question->runtime = recent;
}

struct runtime *runtime_without_site(uintptr_t address)
{
    struct question question = {address, &unknown_runtime};

    if (!tare_aside(choose_runtime, &question))
        choose_runtime(&question);
    return question.runtime;
}
