/* Which processors and adapters are near the calling thread, as hwloc tells.
 *
 * Ownership: the topology is loaded for one question and then freed.
 * Threads: any thread may call it, but not from a signal handler. */
#pragma once

#include <sched.h>
#include <stddef.h>

/* Binds the calling thread to the processors that its cpuset allows and that are not `busy`,
 * on other cores if there are any. If all are busy, it may run on all. */
void topology_avoid(const cpu_set_t *busy);

/* Which of these adapters, given by their sysfs folders, is nearest the calling thread; or a
 * negative errno. */
int topology_nearest(const char *const *adapters, size_t count);
