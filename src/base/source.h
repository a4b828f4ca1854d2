/* A source is a family of events: infiniband, sysfs or timing. The PAPI adapter, the SDE provider,
 * the recorder and the `tare` command all reach events through this table and nothing else.
 *
 * The components carry this header into PAPI's tree, through the link components/common/source.h,
 * so it includes nothing of tare's. Its structs pass between different builds: they start with
 * their size and grow only at the end.
 *
 * Ownership: the tables are constants. The caller owns a set from `create` to `destroy`.
 * Threads: one at a time for each set. Each function below says what else it allows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    TARE_EVENT_NAME_MAX = 127,   /* bytes, with the "source:::" prefix */
    TARE_SET_MAX = 1024,         /* events that a set of any source can hold */
    TARE_FIRST_DESCRIPTOR = 512, /* where those of counters start; a higher one slows each fork */
};

/* The value of an event's ":status". */
enum tare_status {
    TARE_SATURATED = 1,
    TARE_WAS_RESET = 2,
    TARE_READ_FAILED = 4,
    TARE_STALE = 8,
};

struct tare_event_info {
    size_t size;
    char name[TARE_EVENT_NAME_MAX + 1]; /* without the prefix */
    char unit[32];
    char description[512];
    bool gauge;       /* reads as its present value, not as a rise */
    bool last_resort; /* a sub-zone, a copy, or of unknown reach: a total prefers any other event */
    bool power_meter; /* a gauge in uW with no energy counter beside it */
    unsigned poll_ms; /* if not 0, it wraps, and must be read this often to see each wrap */
};

/* A group of events that are read together, as rises since one baseline. This type is never
 * defined: each source converts the pointer to a struct of its own. */
struct tare_set;

struct tare_source {
    size_t size;
    const char *name;
    const char *description;

    /* How many events are listed; or -ENODEV and a reason. */
    int (*probe)(char *reason, size_t size);

    /* An event's code is zero or more, and stable until `shutdown`. These three and
     * `explain` are thread-safe. */
    int (*next)(int code); /* the event listed after `code`, the first for -1; or -ENOENT */
    int (*lookup)(const char *name); /* name without the prefix; -ENOENT, silently, if unknown */
    int (*describe)(int code, struct tare_event_info *info);

    /* Logs why a name is unknown, if it seems meant for this source. */
    void (*explain)(const char *name);

    struct tare_set *(*create)(void);      /* NULL when memory runs out */
    void (*destroy)(struct tare_set *set); /* accepts NULL */

    /* Opens the event, reads it once, and returns its slot: the lowest that is free, which it keeps
     * until it is removed. A failure is logged once, with file, cause and remedy. */
    int (*add)(struct tare_set *set, int code);
    void (*remove)(struct tare_set *set, int slot);

    int (*start)(struct tare_set *set); /* takes the baseline, and binds to the calling thread */
    int (*reset)(struct tare_set *set); /* takes a new baseline */
    void (*stop)(struct tare_set *set);

    /* Points `values` at the set's own array, indexed by slot, also when it fails. No lock,
     * allocation or stdio, and errno is kept: PAPI's overflow calls it from a signal handler.
     * Only the first read of a sampled set after a fork locks, to start the sampler again. */
    int (*read)(struct tare_set *set, const long long **values);

    /* The same, but never served from a sampler's memory, for which a sampled set takes the lock.
     */
    int (*read_fresh)(struct tare_set *set, const long long **values);

    /* The slot's `enum tare_status` flags as of the last read. */
    int (*status)(const struct tare_set *set, int slot);

    /* Forgets the events. Sets that are still alive go on working. */
    void (*shutdown)(void);

    int set_max; /* events in one set */

    /* As `read`, but on an error it returns `failure` and sets errno, which a failing file may
     * change in any case. So the PAPI adapter can end in a jump to it, which spares a return after
     * the system calls. */
    int (*read_or)(struct tare_set *set, const long long **values, int failure);

    /* From now on, a file that starts to fail is logged and flagged, and is no error. Safe in a
     * signal handler. NULL in a source without files. */
    void (*tolerate_failures)(struct tare_set *set);

    /* What an event of bytes or energy counts, so that a total can count each thing once: lines
     * such as "tx/net/eth0/bond0" or "energy/cpu/0", from malloc. Two events overlap if a line of
     * one is a line of the other, or a path below it. NULL if the event belongs in no total, and in
     * a source that has no such events. */
    char *(*extent)(int code);

    /* Tries what `add` does, in a set of its own. After an error, `reason` has the line that `add`
     * would have logged. NULL in a source whose events can always be added. */
    int (*check)(int code, char *reason, size_t size);
};

extern const struct tare_source tare_infiniband_source, tare_sysfs_source, tare_timing_source;
