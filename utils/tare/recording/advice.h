/* Tells the user when the probes of functions took much of a run, and how to be rid of them. */
#pragma once

#include "folder.h"

/* After names_store. Of the ranks of a job, only the first says anything. */
void advice_log(const struct folder *folder);
