#include "adapters/gomp/call.h"

#include "adapters/gomp/binding.h"
#include "base/aside.h"

THREAD_LOCAL struct membership member;

/* That of the latest call whose address told. */
static THREAD_LOCAL struct runtime *latest_runtime;

struct site make_site(uint64_t key, const void *unused)
{
    enum construct construct = (key >> SITE_TAG_SHIFT) - SITE_GOMP;
    uintptr_t address = site_address(key);
    struct object object;
    struct site site = {0};

    (void)unused;
    if (binding_of(address, &object)) {
        latest_runtime = runtime_of(&object);
        site.note = latest_runtime - runtimes + 1;
    }
    if (construct == NO_CONSTRUCT || (site.note && !latest_runtime->is_libgomp))
        tare_code_watch(address);
    else
        site.region = construct_name(construct, address, team_region(member.next.member.team));
    return site;
}

struct question {
    uintptr_t address;
    struct runtime *runtime;
};

static void choose_runtime(void *argument)
{
    struct question *question = argument;
    struct object object;

    if (binding_of(question->address, &object))
        question->runtime = runtime_of(&object);
    else if (member.runtime || latest_runtime)
        question->runtime = member.runtime ? member.runtime : latest_runtime;
    else if (first_runtime(&object))
        question->runtime = runtime_of(&object);
}

struct runtime *runtime_without_site(uintptr_t address)
{
    struct question question = {address, &unknown_runtime};

    if (!tare_aside(choose_runtime, &question))
        choose_runtime(&question);
    return question.runtime;
}
