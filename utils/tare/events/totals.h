/* Chooses the events that a total of bytes or of energy adds up, so that it counts nothing
 * twice: a bond and its interfaces, say, or a package and its cores.
 *
 * Ownership: it keeps nothing.
 * Threads: one thread at a time. */
#pragma once

#include "watch.h"

/* Sets `in_total` of each reading. Of events that overlap, a last resort gives way, then one that
 * others include, then the one that spans fewer devices. */
void totals_choose(struct watch *watch);
