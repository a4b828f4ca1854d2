/* Which events a total of bytes or of energy adds up, so that it counts nothing twice. */
#pragma once

#include "watch.h"

/* Sets `in_total` of each reading. Of events that overlap, the one that is no mirror counts, then
 * the one that covers more, and then the first. */
void totals_choose(struct watch *watch);
