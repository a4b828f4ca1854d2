/* Tells the user when the probes of -finstrument-functions took much of a run, and how to leave
 * out the functions that caused it.
 *
 * Ownership: it keeps nothing.
 * Threads: tare's main thread only. */
#pragma once

#include "folder.h"

/* After names_store. Of the ranks of a job, only the first says anything. */
void advice_log(const struct recording_folder *folder);
