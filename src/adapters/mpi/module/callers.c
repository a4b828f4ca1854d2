#include "adapters/mpi/module/callers.h"

#include <string.h>
#include <unwind.h>

#include "base/array.h"
#include "base/objects.h"
#include "timing/sites.h"

enum {
    FRAMES_MAX = 8,       /* between the program and tare */
    UNWOUND_MAX = 64,     /* with tare's own */
    FRAME_SIZE_MAX = 4096 /* a larger one may hold an array whose size varies */
};

/* A frame's site has two distances from the frame's start: `region` to its return address, and
 * `note` to the start of its caller's frame. With no `region`, the walk ends there. */
#define PROGRAMS_FRAME ((struct site){.note = 1})

struct frame_at {
    uintptr_t address;
    const char *start; /* its stack pointer; for the first, some place in the wrapper's frame */
    bool is_first;
    const char *tool_function; /* the callee, if a tool may have made the call */
};

static bool is_in_binding(uintptr_t address)
{
    static const char *const bindings[] = {"libmpi_mpifh", "libmpi_usempi", "libmpi_cxx",
                                           "libmpifort",   "libmpicxx",     "libmpichfort",
                                           "libmpichcxx"};
    struct object object;

    if (!tare_object_at(address, &object))
        return false;
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (strncmp(basename(object.name), bindings[i], strlen(bindings[i])) == 0)
            return true;
    return false;
}

/* A tool has a function of MPI's name, which may call PMPI_ through one such as mpiPif_MPI_Send. */
static bool is_in_tool(const struct frame_at *frame)
{
    char name[TRACE_TEXT_MAX + 1];

    if (!frame->tool_function)
        return false;
    tare_function_name(name, frame->address);
    const char *found = strcasestr(name, frame->tool_function);
    if (!found || (found != name && !frame->is_first))
        return false;
    const char *suffix = found + strlen(frame->tool_function);
    return !suffix[strspn(suffix, "_")] || strncmp(suffix, "_f08", 4) == 0; /* as in Fortran */
}

struct unwinding {
    const struct frame_at *wanted;
    int frames;
    const uintptr_t *start, *end; /* of the wanted frame, as far as it is found */
    uintptr_t return_address;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct unwinding *unwinding = argument;
    const struct frame_at *wanted = unwinding->wanted;
    const void *start = (const void *)_Unwind_GetCFA(context);

    if (unwinding->start) {
        unwinding->end = start;
        unwinding->return_address = _Unwind_GetIP(context);
        return _URC_END_OF_STACK;
    }
    if (_Unwind_GetIP(context) == wanted->address + 1 &&
        (wanted->is_first || start == wanted->start))
        unwinding->start = start;
    return ++unwinding->frames < UNWOUND_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* A call pushes it last, or else the function stores it near its start. */
static const uintptr_t *find_return_address(const struct unwinding *frame)
{
    if (frame->end[-1] == frame->return_address)
        return frame->end - 1;
    for (const uintptr_t *word = frame->start; word < frame->end; word++)
        if (*word == frame->return_address)
            return word;
    return NULL;
}

/* All zero if the stack has no such frame, or it cannot be passed. */
static struct site measure_frame(uint64_t key, const void *context)
{
    const struct frame_at *frame = context;
    struct unwinding found = {.wanted = frame};
    bool is_passed = is_in_binding(frame->address) || is_in_tool(frame);

    (void)key;
    if (!is_passed && frame->is_first)
        return PROGRAMS_FRAME;
    _Unwind_Backtrace(visit_frame, &found);
    if (!is_passed && found.start)
        return PROGRAMS_FRAME;
    if (!found.start || !found.end)
        return (struct site){0};
    uintptr_t size = (uintptr_t)found.end - (uintptr_t)frame->start;
    const uintptr_t *word = size <= FRAME_SIZE_MAX ? find_return_address(&found) : NULL;
    return word ? (struct site){(const char *)word - frame->start, size} : (struct site){0};
}

uintptr_t caller_in_program(const struct call *call, const struct target *target,
                            const struct callee *callee, uintptr_t address)
{
    struct frame_at frame = {address, (const char *)call, true,
                             target->is_pmpi ? callee->name : NULL};
    /* The first distance holds the wrapper's frame, and so differs between callees. */
    uint64_t first_key =
        site_key(SITE_MPI_FRAME, address + ((uint64_t)(1 + call->region % 1023) << CALLEE_SHIFT));
    struct site site = site_find(first_key, measure_frame, &frame);

    if (!site.region)
        return address;
    for (int i = 0; site.region && i < FRAMES_MAX; i++) {
        frame.address = *(const uintptr_t *)(frame.start + site.region) - 1;
        frame.start += site.note;
        frame.is_first = false;
        site = frame.address >> CALLEE_SHIFT
                   ? (struct site){0}
                   : site_find(site_key(SITE_MPI_FRAME, frame.address), measure_frame, &frame);
    }
    if (!site.region && site.note)
        return frame.address;
    /* Some frame has no fixed size, so what was read is no return address. */
    tare_site_switch_off(first_key);
    return address;
}
