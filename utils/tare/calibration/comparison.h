/* `tare calibrate -- COMMAND`: reads its options, and repeats pairs of runs until their results
 * are steady or the time is up.
 *
 * Ownership: it frees what it allocates.
 * Threads: tare's main thread only. */
#pragma once

/* Returns the exit status. */
int compare_runs(int argc, char **argv);
