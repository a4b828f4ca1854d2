/* An adapter's way into libtare. The process may have that of another build, as when a program
 * that is linked with one installation runs under another's `tare record`. So an adapter's
 * references to the private symbols are weak, and it follows none before it has asked. */
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* If not, no site is ever found, and the adapter only passes calls on. */
bool libtare_is_ours(void);

/* As tare_on_spare_stack, but where that cannot be had, `work` runs on the caller's stack. */
void run_on_spare_stack(void (*work)(void *), void *argument);

#pragma GCC visibility pop
