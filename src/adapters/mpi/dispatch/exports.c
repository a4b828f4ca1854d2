/* The functions that programs call. Each forwards its arguments as machine words, which suits any
 * ABI. Fortran bindings and other tools call PMPI_ directly, so each has that name too. */
#include "adapters/mpi/dispatch/route.h"

typedef uintptr_t machine_word;

/* It ends in a tail call, so the stack has no frame of ours when a call is only passed on. */
#define EXPORT(symbol, index, arguments, words)                                                    \
    int symbol(LIST words)                                                                         \
    {                                                                                              \
        typedef int wrapper(const struct target *, const void *caller COMMA_LIST words);           \
        typedef int function(LIST words);                                                          \
        const struct target *target = target_of(index, __builtin_return_address(0));               \
        if (target->wrapper)                                                                       \
            return ((wrapper *)target->wrapper)(target,                                            \
                                                __builtin_return_address(0) COMMA_LIST arguments); \
        return ((function *)target->next)(LIST arguments);                                         \
    }

#define CALL(name, parameters, arguments, words, ...)                                              \
    EXPORT(MPI_##name, CALL_##name, arguments, words)                                              \
    EXPORT(PMPI_##name, CALL_COUNT + CALL_##name, arguments, words)

#include "src/adapters/mpi/calls.h"
