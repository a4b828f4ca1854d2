/* Switches the runtime's callback for worksharing off while the budget leaves teams out, which
 * saves two calls for each loop.
 *
 * Ownership: it allocates nothing.
 * Threads: any root may call it, which is a thread that is no worker. A spin lock guards the
 * switch. */
#pragma once

#include <omp-tools.h>
#include <stdbool.h>

#include "base/hot.h"

#pragma GCC visibility push(hidden)

extern _Atomic bool work_callback_is_on;

/* Registers the callback. */
void work_switch_start(ompt_set_callback_t set, ompt_callback_t on_work);

/* For each root, at its start. Once there are two, the callback stays on. */
void work_switch_add_root(void);

void work_switch_slowly(bool on);

#pragma GCC visibility pop

/* For the master of an outermost team, before its workers start. */
HOT void work_switch(bool on)
{
    if (RARELY(work_callback_is_on != on))
        work_switch_slowly(on);
}
