/* For unit tests of the counters: reads events straight from their sources, without PAPI, and
 * builds a small fixture tree that stands for /sys.
 *
 * Ownership: end_events frees what start_events has made. Returned texts are static. */
#pragma once

#include <stdlib.h>

#include "base/source.h"
#include "support/test.h"

/* Writes the text and a newline to a file of the fixture tree, which becomes the sysfs root. */
void put(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Makes `path` of the fixture tree a link to another place in it. */
void put_link(const char *path, const char *target);

#define PORT(device) "class/infiniband/" device "/ports/1/"
#define NET(interface) "class/net/" interface "/statistics/"

struct events {
    const struct tare_source *source;
    struct tare_set *set;
    int count;
};

/* A running set of a comma-separated list, whose first name has the prefix, as in "sysfs:::a,b". */
struct events start_events(const char *list);
void end_events(struct events events);

/* The values, as in "1 2", or "error: 1 2". Valid until this thread's next call. */
const char *read_events(struct events events);

#define expect_read(events, wanted) ck_assert_str_eq(read_events(events), wanted)
#define expect_log(lines, part)                                                                    \
    ck_assert_msg(test_log_lines() == (lines) && strstr(test_log(), part), "log: %s", test_log())

/* What looking up and adding one event to a new set gives. */
int try_event(const char *name);
struct tare_event_info info_of(const char *name);

/* Every listed name, each between spaces. Checks that all are described and found as listed. */
const char *listed_names(const struct tare_source *source);

/* On a processor that libpfm knows, the components of PAPI 7.0 crash when it starts again. */
static inline void allow_papi_to_restart(void)
{
    setenv("LIBPFM_FORCE_PMU", "perf", 1);
}

/* The descriptor under which a file of the fixture tree is open. */
int descriptor_of(const char *path);
int open_descriptors(void);
int running_threads(void);
