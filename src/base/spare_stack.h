/* Runs rare work, such as a region's first use, on a stack of tare's own. That work needs more
 * stack than a probe may take from the program, whose threads and signal handlers can have very
 * little.
 *
 * Ownership: the stacks are mapped on demand, and up to 64 are kept for the next use.
 * Threads: any, each on a stack of its own, and signal handlers. */
#pragma once

#include <stdbool.h>

/* Runs `work` with signals and cancellation blocked, and keeps errno. Calls may nest. False, with
 * nothing run, if there is no memory for a stack. */
bool tare_on_spare_stack(void (*work)(void *), void *argument);

/* If set, it is called before the work and, if it has returned true, again after it. */
extern bool (*_Atomic spare_stack_watcher)(bool starts);

/* Whether this thread is inside tare_on_spare_stack. */
bool tare_is_on_spare_stack(void);
