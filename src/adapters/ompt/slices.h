/* Spares a team whose detail is left out the runtime's calls about its loops. */
#pragma once

#include <omp-tools.h>
#include <stdbool.h>

#include "base/hot.h"

#pragma GCC visibility push(hidden)

extern _Atomic bool hears_of_work;

void slices_start(ompt_set_callback_t set, ompt_callback_t on_work);

/* For each thread that is no worker. */
void slices_add_root(void);

void slices_switch_work(bool on);

#pragma GCC visibility pop

/* For the master of an outermost team, before its workers start. */
HOT void hear_of_work(bool on)
{
    if (RARELY(hears_of_work != on))
        slices_switch_work(on);
}
