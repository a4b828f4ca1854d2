/* The functions that programs call. Each forwards its arguments as machine words, which suits any
 * ABI. Fortran bindings and other tools call PMPI_ directly, so each has that name too. */
#include "adapters/mpi/dispatch/route.h"

typedef uintptr_t word;

#define EXPORT(symbol, index, arguments, words)                                                    \
    int symbol(ONLY words)                                                                         \
    {                                                                                              \
        const struct target *target = target_of(index, __builtin_return_address(0));               \
        if (target->wrapper)                                                                       \
            return ((int (*)(const struct target *, const void *REST words))target->wrapper)(      \
                target, __builtin_return_address(0) REST arguments);                               \
        return ((int (*)(ONLY words))target->next)(ONLY arguments);                                \
    }

#define CALL(name, parameters, arguments, words, ...)                                              \
    EXPORT(MPI_##name, CALL_##name, arguments, words)                                              \
    EXPORT(PMPI_##name, CALL_COUNT + CALL_##name, arguments, words)

#include "src/adapters/mpi/calls.h"
