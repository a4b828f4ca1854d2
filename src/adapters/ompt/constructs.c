#include "adapters/ompt/constructs.h"

#include <stdio.h>
#include <string.h>

#include "adapters/symbols/symbols.h"
#include "format/openmp.h"

struct companions companions[TRACE_NAMES_MAX + 1];

static const struct {
    const char *name;
    enum trace_kind kind;
} constructs[] = {[PARALLEL] = {OPENMP_PARALLEL, KIND_OMP},
                  [TEAMS] = {OPENMP_TEAMS, KIND_OMP},
                  [IMPLICIT_TASK] = {OPENMP_IMPLICIT_TASK, KIND_OMP},
                  [EXECUTE] = {OPENMP_EXECUTE, KIND_OMP_TASK},
                  [THREAD] = {OPENMP_THREAD, KIND_OMP},
                  [IDLE] = {OPENMP_IDLE, KIND_OMP},
                  [TASK] = {OPENMP_TASK, KIND_OMP_TASK},
                  [BARRIER] = {OPENMP_BARRIER, KIND_OMP_SYNC},
                  [TASKWAIT] = {OPENMP_TASKWAIT, KIND_OMP_SYNC},
                  [TASKGROUP] = {OPENMP_TASKGROUP, KIND_OMP_SYNC},
                  [LOCK] = {"omp:lock", KIND_OMP_SYNC},
                  [CRITICAL] = {"omp:critical", KIND_OMP_SYNC},
                  [ATOMIC] = {"omp:atomic", KIND_OMP_SYNC},
                  [ORDERED] = {"omp:ordered", KIND_OMP_SYNC},
                  [MASKED] = {"omp:masked", KIND_OMP_WORK},
                  [LOOP] = {"omp:loop", KIND_OMP_WORK},
                  [SECTIONS] = {"omp:sections", KIND_OMP_WORK},
                  [SINGLE] = {"omp:single", KIND_OMP_WORK},
                  [WORKSHARE] = {"omp:workshare", KIND_OMP_WORK},
                  [DISTRIBUTE] = {"omp:distribute", KIND_OMP_WORK},
                  [TASKLOOP] = {"omp:taskloop", KIND_OMP_WORK},
                  [SCOPE] = {"omp:scope", KIND_OMP_WORK}};

/* GCC often gives the call that starts a region or a task the line of the statement before it. The
 * body has the right one, and its address is loaded just before the call. */
static void take_line_of_body(struct place *place, uintptr_t return_address)
{
#ifdef __x86_64__
    enum {
        CALL = 0xe8,
        LEA = 0x8d,
        RIP_RELATIVE = 0x05,
        WITHOUT_REGISTER = 0xc7,
        MOVE_TO_EDI = 0xbf,
        REACH = 64
    };
    const uint8_t *after_call = (const uint8_t *)return_address;
    int32_t called, operand;

    if (place->offset < REACH + 8 || after_call[-5] != CALL)
        return;
    memcpy(&called, after_call - 4, sizeof called);
    for (const uint8_t *end = after_call - 5; end > after_call - REACH; end--) {
        memcpy(&operand, end - 4, sizeof operand);
        bool relative = end[-6] == LEA && (end[-5] & WITHOUT_REGISTER) == RIP_RELATIVE;
        if (end[-5] == CALL && end + operand == after_call + called)
            return; /* the construct before */
        if (!relative && end[-5] != MOVE_TO_EDI)
            continue;
        struct place body =
            symbols_find(relative ? (uintptr_t)(end + operand) : (uintptr_t)operand, true);
        if (body.function && body.file && strstr(body.function, "._omp_fn")) {
            place->file = body.file;
            place->line = body.line;
            return;
        }
    }
#else
    (void)place, (void)return_address;
#endif
}

/* Returns the function. The body of a construct is a function of the compiler's making: GCC names
 * it after the program's own, and clang does not. */
static const char *describe_place(char *text, size_t size, uintptr_t return_address, bool has_body,
                                  const char *enclosing)
{
    struct place place = symbols_find(return_address - 1, true);
    const char *function = place.function;
    int length = 0;

    if (!strncmp(place.module, "libomp", strlen("libomp")) ||
        !strncmp(place.module, "libiomp", strlen("libiomp")))
        return NULL;
    if (function && function[0] == '.')
        function = enclosing;
    if (function) {
        const char *suffix = strstr(function, "._omp_fn");
        suffix = suffix ? suffix : strstr(function, ".omp_outlined");
        length = suffix ? (int)(suffix - function) : (int)strlen(function);
        length -= length > 8 && !strncmp(function + length - 8, " [clone ", 8) ? 8 : 0;
        length = snprintf(text, size, " %.*s", length < 2000 ? length : 2000, function);
    }
    if (has_body && place.file)
        take_line_of_body(&place, return_address);
    if (place.file)
        snprintf(text + length, size - length, " %s:%d", place.file, place.line);
    else
        snprintf(text + length, size - length, " %s+%#zx", place.module, place.offset);
    return function;
}

static tare_region_t region_at(enum construct construct, const char *place)
{
    static char name[TRACE_TEXT_MAX + 1];

    snprintf(name, sizeof name, "%s%s", constructs[construct].name, place);
    return tare_region_of_kind(name, constructs[construct].kind);
}

tare_region_t name_construct(uint64_t key, const void *enclosing)
{
    static char place[TRACE_TEXT_MAX - 32];
    enum construct construct = (key >> CONSTRUCT_SHIFT) - 1;
    uintptr_t address = key & ((UINT64_C(1) << CONSTRUCT_SHIFT) - 1);

    place[0] = '\0';
    const char *function = address
                               ? describe_place(place, sizeof place, address,
                                                construct == PARALLEL || construct == TASK,
                                                ((const struct companions *)enclosing)->function)
                               : NULL;
    tare_region_t region = region_at(construct, place);
    if (companions[region].body)
        return region;
    if (construct == PARALLEL || construct == TEAMS)
        companions[region] = (struct companions){region_at(IMPLICIT_TASK, place),
                                                 region_at(BARRIER, place), function};
    else if (construct == TASK)
        companions[region].body = region_at(EXECUTE, place);
    return region;
}
