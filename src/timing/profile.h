/* The table of regions that TARE_REPORT asks for, which the process itself prints at its exit.
 *
 * Ownership: it releases the memory that it takes, and calls no malloc.
 * Threads: profile_is_wanted is for any. The others need the lock, and may run in a signal
 * handler. */
#pragma once

#include <stdbool.h>

void profile_load_setting(void);
bool profile_is_wanted(void);

/* At exit, with the lock held. Does nothing unless it was asked for and a region has run. */
void profile_print(void);
