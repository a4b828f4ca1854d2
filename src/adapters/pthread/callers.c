#include "adapters/pthread/callers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "adapters/dynamic.h"
#include "adapters/libtare.h"
#include "base/array.h"
#include "base/log.h"
#include "base/objects.h"
#include "timing/thread.h"

#pragma weak _Unwind_Backtrace
#pragma weak _Unwind_GetIP

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __tsan_init(void);
__attribute__((weak)) void __msan_init(void);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Whose code lies at an address. */
enum code_owner {
    OWNER_PROGRAM,
    OWNER_CXX_LIBRARY, /* which calls for somebody else */
    OWNER_RUNTIME,
    OWNERS
};

/* ThreadSanitizer would take tare's own lock for an order among the program's threads, and miss
 * races. Under either sanitizer, our code would also run in a new thread before the sanitizer knows
 * of that thread. */
static bool is_sanitized(void)
{
    return __tsan_init || __msan_init;
}

static void log_once(void *unused)
{
    static atomic_bool has_logged;

    (void)unused;
    if (!atomic_exchange(&has_logged, true))
        tare_log("POSIX threads are not traced under ThreadSanitizer or MemorySanitizer");
}

void log_sanitizer(void)
{
    if (is_sanitized() && libtare_is_ours())
        run_on_spare_stack(log_once, NULL);
}

static bool starts_with_any(const char *text, const char (*starts)[12], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* A name may go on after a dot, as in mpirun.mpich. */
static bool is_launcher(void)
{
    static const char names[][16] = {
        "mpirun", "mpiexec", "orterun", "orted",  "prterun",    "prted",           "prte",
        "srun",   "salloc",  "sbatch",  "slurmd", "slurmstepd", "hydra_pmi_proxy", "tare"};
    const char *name = program_invocation_short_name;
    size_t length = strcspn(name, ".");

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

/* A runtime is known by what it defines, since it may have any name. */
static bool is_runtime(const struct object *object)
{
    static const char symbols[][20] = {"GOMP_parallel", "__kmpc_fork_call", "PMPI_Init",
                                       "opal_init",     "orte_init",        "PMIx_Init"};
    static const char names[][12] = {"libtare.", "libtare-", "mca_"};

    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (dynamic_symbol((struct dynamic){object->bias, object->dynamic}, symbols[i]))
            return true;
    return starts_with_any(basename(object->name), names, COUNT_OF(names));
}

static enum code_owner find_owner(uintptr_t address)
{
    static const char cxx_names[][12] = {"libstdc++.", "libc++."};
    struct object object;

    if (is_launcher())
        return OWNER_RUNTIME;
    if (!tare_object_at(address, &object) || !object.name[0])
        return OWNER_PROGRAM;
    if (starts_with_any(basename(object.name), cxx_names, COUNT_OF(cxx_names)))
        return OWNER_CXX_LIBRARY;
    return is_runtime(&object) ? OWNER_RUNTIME : OWNER_PROGRAM;
}

/* As find_owner, through a cache whose entries hold an address and its owner in one word. libtare's
 * table of sites cannot serve: it would start a trace, and it takes a lock itself. */
static enum code_owner owner_of(uintptr_t address)
{
    static _Atomic uint64_t known[509];
    _Atomic uint64_t *slot = &known[address % COUNT_OF(known)];
    uint64_t entry = atomic_load_explicit(slot, memory_order_relaxed);

    if (entry / OWNERS != address) {
        entry = (uint64_t)address * OWNERS + find_owner(address);
        atomic_store_explicit(slot, entry, memory_order_relaxed);
    }
    return entry % OWNERS;
}

/* Until libc has started there is no environment, from which libtare takes its settings. */
bool is_programs_code(uintptr_t address)
{
    return environ && !is_sanitized() && owner_of(address) != OWNER_RUNTIME && libtare_is_ours();
}

struct caller_lookup {
    uintptr_t place; /* in the C++ library, until its caller is found */
    bool has_passed_it;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    struct caller_lookup *lookup = argument;
    uintptr_t address = _Unwind_GetIP(frame) - 1;

    if (address == lookup->place)
        lookup->has_passed_it = true;
    if (!lookup->has_passed_it || owner_of(address) == OWNER_CXX_LIBRARY)
        return _URC_NO_REASON;
    lookup->place = address;
    return _URC_END_OF_STACK;
}

static void search_frames(void *lookup)
{
    _Unwind_Backtrace(visit_frame, lookup);
}

/* The first caller on the stack that is not the C++ library, or else all joins of std::thread would
 * have one name. The unwinder comes with that library. */
static uintptr_t beyond_cxx_library(uintptr_t caller)
{
    static THREAD_LOCAL bool is_searching; /* the unwinder may take a mutex */
    struct caller_lookup lookup = {.place = caller};

    if (owner_of(caller) != OWNER_CXX_LIBRARY || !_Unwind_Backtrace || is_searching)
        return caller;
    is_searching = true;
    run_on_spare_stack(search_frames, &lookup);
    is_searching = false;
    return lookup.place;
}

/* Each thread that the program has created is traced from its start, and an OpenMP worker from its
 * first team. So one that has not started is a runtime's or has all but ended, unless it is the
 * main thread. */
static bool thread_runs_program(const struct thread *thread)
{
    if (thread->started)
        return !tare_is_inside(KIND_MPI);
    return gettid() == getpid();
}

uintptr_t place_of_call(uintptr_t caller)
{
    if (!is_programs_code(caller))
        return 0;
    const struct thread *thread = tare_this_thread;
    if (thread->probe_mode >= PROBE_OFF || !thread_runs_program(thread))
        return 0;
    uintptr_t place = beyond_cxx_library(caller);
    if (owner_of(place) == OWNER_RUNTIME || !tare_is_traced())
        return 0;
    return place;
}
