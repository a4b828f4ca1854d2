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

/* Distances in bytes from a frame's start. With no `to_return_address`, the walk ends there. */
struct frame_layout {
    uint32_t to_return_address;
    uint32_t to_caller; /* to the start of its caller's frame */
};

/* The two ways in which a walk ends. */
#define PROGRAMS_FRAME ((struct frame_layout){.to_caller = 1})
#define UNKNOWN_FRAME ((struct frame_layout){0})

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
    return !suffix[strspn(suffix, "_")] ||
           strncmp(suffix, "_f08", strlen("_f08")) == 0; /* as in Fortran */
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

/* UNKNOWN_FRAME if the stack has no such frame, or it cannot be passed. */
static struct frame_layout measure_frame(const struct frame_at *frame)
{
    struct unwinding found = {.wanted = frame};
    bool is_passed = is_in_binding(frame->address) || is_in_tool(frame);

    if (!is_passed && frame->is_first)
        return PROGRAMS_FRAME;
    _Unwind_Backtrace(visit_frame, &found);
    if (!is_passed && found.start)
        return PROGRAMS_FRAME;
    if (!found.start || !found.end)
        return UNKNOWN_FRAME;
    uintptr_t size = (uintptr_t)found.end - (uintptr_t)frame->start;
    const uintptr_t *word = size <= FRAME_SIZE_MAX ? find_return_address(&found) : NULL;
    if (!word)
        return UNKNOWN_FRAME;
    return (struct frame_layout){.to_return_address = (const char *)word - frame->start,
                                 .to_caller = size};
}

/* libtare's table of sites keeps the layouts, since it needs no lock to read and forgets a library
 * that is closed. Only these two functions know how a layout fits into a site. */
static struct site make_frame_site(uint64_t key, const void *frame)
{
    struct frame_layout layout = measure_frame(frame);

    (void)key;
    return (struct site){.region = layout.to_return_address, .note = layout.to_caller};
}

HOT struct frame_layout layout_of(uint64_t key, const struct frame_at *frame)
{
    struct site site = site_find(key, make_frame_site, frame);

    return (struct frame_layout){.to_return_address = site.region, .to_caller = site.note};
}

uintptr_t caller_in_program(const struct wrapped_call *call, const struct target *target,
                            const struct callee *callee, uintptr_t address)
{
    struct frame_at frame = {.address = address,
                             .start = (const char *)call,
                             .is_first = true,
                             .tool_function = target->is_pmpi ? callee->name : NULL};
    /* The first layout includes the wrapper's frame, and so differs between callees. The number 0
     * is left to the other frames. */
    uint64_t first_key =
        site_key(SITE_MPI_FRAME, with_callee(address, 1 + call->region % (CALLEE_NUMBERS - 1)));
    struct frame_layout layout = layout_of(first_key, &frame);

    if (!layout.to_return_address)
        return address;
    for (int i = 0; layout.to_return_address && i < FRAMES_MAX; i++) {
        frame.address = *(const uintptr_t *)(frame.start + layout.to_return_address) - 1;
        frame.start += layout.to_caller;
        frame.is_first = false;
        if (frame.address >> CALLEE_SHIFT)
            layout = UNKNOWN_FRAME;
        else
            layout = layout_of(site_key(SITE_MPI_FRAME, frame.address), &frame);
    }
    if (!layout.to_return_address && layout.to_caller)
        return frame.address;
    /* Some frame has no fixed size, so what was read is no return address. From now on, the walk
     * ends at the first frame. */
    tare_site_switch_off(first_key);
    return address;
}
