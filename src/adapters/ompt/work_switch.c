/* libomp calls a null pointer if a callback is taken away just as a thread gets to it. With a
 * single root that is between teams, no thread can be at a loop. Other callbacks are not that safe,
 * since a worker is told of its last barrier's end at any time. */
#include "adapters/ompt/work_switch.h"

#include <sched.h>
#include <stdatomic.h>

_Atomic bool work_callback_is_on = true;
static _Atomic unsigned roots;
static atomic_flag is_switching;
static ompt_set_callback_t set_callback;
static ompt_callback_t work_callback;

void work_switch_start(ompt_set_callback_t set, ompt_callback_t on_work)
{
    set_callback = set;
    work_callback = on_work;
    roots = 0;
    atomic_flag_clear(&is_switching);
    work_callback_is_on = true;
    set(ompt_callback_work, on_work);
}

void work_switch_slowly(bool on)
{
    while (atomic_flag_test_and_set(&is_switching))
        sched_yield();
    if (roots > 1)
        on = true;
    if (work_callback_is_on != on)
        set_callback(ompt_callback_work, on ? work_callback : NULL);
    work_callback_is_on = on;
    atomic_flag_clear(&is_switching);
}

void work_switch_add_root(void)
{
    if (++roots > 1)
        work_switch_slowly(true);
}
