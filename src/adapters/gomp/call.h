/* Where a thread stands, and what one of its calls into the runtime means. */
#pragma once

#include "adapters/gomp/runtime.h"
#include "adapters/openmp/teams.h"

/* A thread's place in its innermost team. All zero outside any. */
struct membership {
    struct team_place place;
    tare_region_t left_out; /* the parallel region, if its detail is; `place` is then all zero */
    struct runtime *runtime;
    uintptr_t body;      /* of the region or task that it is running */
    int level;           /* omp_get_level() */
    tare_region_t work;  /* the open loop or sections */
    unsigned inner_work; /* those open inside that one, in teams that we do not see */
    struct runtime *runtime_of_work;
};

extern __attribute__((visibility("hidden"))) THREAD_LOCAL struct membership member;

/* That of the thread's latest call. */
extern __attribute__((visibility("hidden"))) THREAD_LOCAL struct runtime *latest_runtime;

struct call {
    tare_region_t region; /* 0: the call only passes through */
    struct runtime *runtime;
};

/* A site's note is its runtime's index plus 1, or this where a tail call has hidden the caller. */
#define NO_RUNTIME UINT32_MAX

struct site make_site(uint64_t key, const void *caller);
struct runtime *runtime_without_note(struct site site, uintptr_t address);

/* The linker's marks of this library's start, and of the end of its code. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[];

HOT tare_region_t admitted(enum construct construct, tare_region_t region)
{
    if (!region || construct == NO_CONSTRUCT || (member.left_out && kind_of(construct) != KIND_OMP))
        return 0;
    return within_budget(construct, region);
}

HOT struct site site_at(enum construct construct, uintptr_t address, uintptr_t caller)
{
    return site_find(site_key(SITE_GOMP + construct, address), make_site, (const void *)caller);
}

/* For a construct that is known by its body, which is never the wrong place after a tail call. */
HOT struct call call_with_body(enum construct construct, uintptr_t address, uintptr_t caller)
{
    struct site site = site_at(construct, address, caller);

    if (RARELY(!site.note || site.note == NO_RUNTIME)) {
        struct runtime *runtime = runtime_without_note(site, address);
        return (struct call){runtime->is_libgomp ? admitted(construct, site.region) : 0, runtime};
    }
    latest_runtime = &runtimes[site.note - 1];
    return (struct call){admitted(construct, site.region), latest_runtime};
}

HOT struct call call_at(enum construct construct, uintptr_t caller)
{
    /* A body that ends with a tail call returns to us. */
    bool is_ours = caller - (uintptr_t)__ehdr_start < (uintptr_t)(__etext - __ehdr_start);

    return call_with_body(construct, is_ours ? member.body : caller, 0);
}

/* A `ticks` of 0 is now. */
HOT void begin_work(tare_region_t region, uint64_t ticks)
{
    if (RARELY(member.work))
        member.inner_work++;
    else
        inline_begin(KIND_OMP_WORK, member.work = region, ticks ? ticks : inline_now());
}

HOT void end_work(uint64_t ticks)
{
    if (RARELY(member.inner_work)) {
        member.inner_work--;
    } else if (member.work) {
        inline_end(member.work, ticks ? ticks : inline_now());
        member.work = 0;
    }
}
