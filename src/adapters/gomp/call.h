/* Finds, for one call into the runtime, the region to record and the runtime to pass the call on
 * to. It also has the thread's membership of a team.
 *
 * Ownership: it allocates nothing of its own; the answers are in libtare's table of sites.
 * Threads: each thread has its own state. An address's first call may take libtare's and the
 * loader's locks. */
#pragma once

#include "adapters/gomp/runtime.h"
#include "adapters/openmp/teams.h"

/* A thread's innermost team. All zero outside any. */
struct membership {
    struct team_position position;
    tare_region_t left_out_region; /* set if the budget leaves the team out; `position` is then 0 */
    struct omp_runtime *runtime;
    uintptr_t body;      /* of the region or task that it is running */
    int level;           /* omp_get_level() */
    tare_region_t work;  /* the open loop or sections */
    unsigned inner_work; /* those open inside that one, in teams that we do not see */
    struct omp_runtime *runtime_of_work;
};

extern __attribute__((visibility("hidden"))) THREAD_LOCAL struct membership membership;

/* That of the thread's latest call. */
extern __attribute__((visibility("hidden"))) THREAD_LOCAL struct omp_runtime *latest_runtime;

struct gomp_call {
    tare_region_t region; /* 0: the call only passes through */
    struct omp_runtime *runtime;
};

struct site make_gomp_site(uint64_t key, const void *caller);

/* For a site whose note is 0 or NO_RUNTIME. */
struct omp_runtime *runtime_without_note(struct site site, uintptr_t address);

/* The linker's marks of this library's start, and of the end of its code. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[];

/* `region`, or 0 if this call is not to be recorded. */
HOT tare_region_t recorded_region(enum construct construct, tare_region_t region)
{
    if (!region || construct == NO_CONSTRUCT ||
        (membership.left_out_region && construct_kind(construct) != KIND_OMP))
        return 0;
    return within_budget(construct, region);
}

HOT struct site site_at(enum construct construct, uintptr_t address, uintptr_t caller)
{
    return site_find(site_key(SITE_GOMP + construct, address), make_gomp_site,
                     (const void *)caller);
}

/* For a construct that is known by the address of its body. Unlike a return address, that is right
 * after a tail call too. */
HOT struct gomp_call call_with_body(enum construct construct, uintptr_t address, uintptr_t caller)
{
    struct site site = site_at(construct, address, caller);

    if (RARELY(!site.note || site.note == NO_RUNTIME)) {
        struct omp_runtime *runtime = runtime_without_note(site, address);
        return (struct gomp_call){runtime->is_libgomp ? recorded_region(construct, site.region) : 0,
                                  runtime};
    }
    latest_runtime = runtime_of_note(site.note);
    return (struct gomp_call){recorded_region(construct, site.region), latest_runtime};
}

HOT struct gomp_call call_at(enum construct construct, uintptr_t caller)
{
    /* A body that ends with a tail call returns to us. */
    bool is_ours = caller - (uintptr_t)__ehdr_start < (uintptr_t)(__etext - __ehdr_start);

    return call_with_body(construct, is_ours ? membership.body : caller, 0);
}

/* A `ticks` of 0 is now. */
HOT void begin_work(tare_region_t region, uint64_t ticks)
{
    if (RARELY(membership.work)) {
        membership.inner_work++;
    } else {
        membership.work = region;
        inline_begin(KIND_OMP_WORK, region, ticks ? ticks : inline_now());
    }
}

HOT void end_work(uint64_t ticks)
{
    if (RARELY(membership.inner_work)) {
        membership.inner_work--;
    } else if (membership.work) {
        inline_end(membership.work, ticks ? ticks : inline_now());
        membership.work = 0;
    }
}
