/* Tells an adapter whether it may use the process's libtare. That may be of another build, as when
 * a program that is linked with one installation runs under another's `tare record`. So an
 * adapter's references to libtare's private symbols are weak, and it uses none before it has asked
 * here.
 *
 * Ownership: it allocates nothing. Each adapter links a copy of its own.
 * Threads: any thread may call it. Until the answer is known, a call may take the loader's lock and
 * log. */
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Whether libtare is of this build. If not, site_find finds nothing, and the adapter only passes
 * calls on. */
bool libtare_is_ours(void);

/* As tare_on_spare_stack, but where that cannot be had, `work` runs on the caller's stack. */
void run_on_spare_stack(void (*work)(void *), void *argument);

#pragma GCC visibility pop
