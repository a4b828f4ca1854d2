/* The kernel's software events, under PAPI's names. PAPI can count another process only on a
 * processor with hardware counters, which most virtual machines lack. */
#pragma once

#include <sys/types.h>

#include "lookup.h"

enum {
    SOFTWARE_CODES = 1000 /* from here; below are PAPI's components */
};

bool software_describe(const char *name, struct named_event *event);

/* A descriptor that counts the command and its children, or a logged error. */
int software_open(const struct named_event *event, pid_t command);
int software_read(int fd, long long *value);
