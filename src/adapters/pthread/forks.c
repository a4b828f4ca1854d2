/* Keeps a fork from deadlocking. libtare's fork handler takes libtare's lock, and an allocator's
 * takes its mutexes. A thread that records a wait may hold one of those and need libtare's, so that
 * must be taken last. The handlers run in the reverse order of their registration, and an allocator
 * may register before any constructor. So libtare's are registered here, just before the program's
 * first. */
#include "adapters/next.h"
#include "adapters/pthread/callers.h"
#include "timing/adapter.h"

/* pthread_atfork is linked into each binary, and calls this with an address inside that. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORTED int __register_atfork(void (*before)(void), void (*in_parent)(void),
                               void (*in_child)(void), void *binary)
{
    if (is_programs_code((uintptr_t)binary))
        tare_watch_forks();
    return NEXT(__register_atfork)(before, in_parent, in_child, binary);
}
