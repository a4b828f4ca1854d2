/* The one lock of the timing state, for everything that is not the hot path. */
#pragma once

#include <signal.h>

/* What a thread puts aside so that neither a signal, a cancellation nor errno disturbs it. */
struct shelter {
    sigset_t signals;
    int cancel_state, saved_errno;
};

struct shelter shelter_enter(void);
void shelter_leave(const struct shelter *shelter);

/* Shelters the thread while it is held, so a signal handler may take it. A thread may take it
 * again, as it does when the program instruments a function that tare calls. */
void process_lock(void);
void process_unlock(void);

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
