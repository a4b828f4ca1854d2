/* Writes a trace again with other times, on one clock whose ticks are ns. */
#pragma once

#include "analysis/compensate/moments.h"

/* The file has the name that it had, and no records of tare's own costs. A failure is logged. */
int rewrite_process(const struct moving *moving, uint32_t process, const char *folder);
