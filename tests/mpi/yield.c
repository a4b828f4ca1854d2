/* MPICH over UCX spins while it waits, so with more ranks than processors each message takes a time
 * slice. Preloaded, this gives the processor away instead. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*_Atomic next)(void *);

    if (!next)
        next = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = next(worker);
    if (!events)
        sched_yield();
    return events;
}
