/* Rare work that needs more stack than a probe may take from the program. */
#pragma once

#include <stdbool.h>

/* Runs `work` on a stack of tare's own, where neither a signal nor a cancellation reaches it, and
 * keeps errno. Safe in a signal handler. False, with nothing run, if there is no memory for it. */
bool tare_on_spare_stack(void (*work)(void *), void *argument);

/* If set, it is called before the work and, if it has returned true, again after it. */
extern bool (*_Atomic spare_stack_watcher)(bool starts);

/* Whether this thread is inside tare_on_spare_stack. */
bool tare_is_on_spare_stack(void);
