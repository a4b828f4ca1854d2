/* The bytes of a trace, as tare-trace(5) specifies them. Every later release reads them: add
 * record types and trailing fields, and never change one.
 *
 * A trace is a folder with one file per process. A file is a header, then chunks. Each chunk
 * belongs to one stream, whose chunks lie in time order: stream 0 holds names and properties, and
 * each other stream is a thread, or a thread's log of teams. packed.h has the compressed form.
 * A tick is the unit of the file's clock.
 *
 * Ownership: it has only constants and layouts.
 * Threads: a reader may look while a program writes; the fields say what is stored last. */
#pragma once

#include <stdint.h>

#define TRACE_MAGIC "\x89tare\r\n\x1a"
#define TRACE_SUFFIX ".tare"
#define LATER_RUN "run." /* and a number from 2: a trace inside the folder of an earlier one */

/* A property: the ns for which the process had run before the header's `first`. */
#define TRACE_BEFORE "before"

/* A property: the list of TARE_FUNCTIONS, by which others were left out. */
#define TRACE_FUNCTIONS "functions"

/* A property for each thread that has come to its end: "TID LIFE RAN READY [PROCESSORS]". */
#define TRACE_PLACEMENT "placement"

enum {
    TRACE_VERSION = 2,
    TRACE_BYTE_ORDER = 0x01020304,
    TRACE_BLOCK = 4096, /* chunks start at multiples; a block that starts with 0 is a hole */
    TRACE_CHUNK_MAX = 1 << 20,
    TRACE_NAMES_MAX = 1 << 18, /* ids in one file */
    TRACE_TEXT_MAX = 4095,     /* bytes of a name or of a property's value */
    TRACE_DEPTH_MAX = 1 << 20,
    TRACE_PROCESSORS_MAX = 8192, /* the most that Linux is built for */
};

/* What a name stands for. Recording can be switched by kind. */
enum trace_kind {
    KIND_USER,
    KIND_FUNCTION,
    KIND_OMP,      /* threads, parallel regions, implicit tasks, idling */
    KIND_OMP_WORK, /* worksharing and masked constructs */
    KIND_OMP_SYNC, /* barriers, taskwait, lock waits */
    KIND_OMP_TASK,
    KIND_MPI,
    KIND_COUNTER,
    KIND_PTHREAD, /* waits for locks, condition variables, barriers and joins */
    KIND_COUNT
};

/* The header's `control`. Bit k switches kind k off. */
enum {
    CONTROL_KINDS = 0x7fff,
    CONTROL_PAUSED = 0x8000,
    CONTROL_SWITCHES = 0xffff,
    CONTROL_EPOCH = 0x10000, /* the high half counts the changes */
};

/* The header's `features`. */
enum {
    FEATURE_STEPS = 1,  /* it may hold WORD_STEP; without this, an end's delta has 30 bits */
    FEATURE_PACKED = 2, /* the rest of the file is as packed.h says */
};

/* The header's `flags`. They describe the recording, and a reader may ignore any of them. */
enum {
    FILE_MAPPED = 1,      /* written through shared mappings: crash-safe, and open to `tare ctl` */
    FILE_THINNED = 2,     /* some calls are only in the tallies */
    FILE_COMPENSATED = 4, /* tare's overhead has been taken off */
    FILE_SAMPLER = 8,     /* holds counter samples, and no thread of the program */
    FILE_SUMMARY = 16,    /* has only tallies, and no events of the program */
    FILE_BUDGETED = 32,   /* detail may be sampled or switched off */
    FILE_NO_SPANS = 64,   /* so no event depends on one in an earlier chunk */
    FILE_CODE = 128,      /* has samples of program counters; see code_file.h */
    FILE_INTEL = 256,     /* made on an Intel processor, which overlaps other parts of a probe */
    FILE_WIDE_AMD = 512,  /* made on an AMD one of family 26 or later, which overlaps more of it */
};

/* One moment on both the file's clock and CLOCK_MONOTONIC_RAW. */
struct trace_anchor {
    uint64_t ticks, ns;
};

/* At `ns` of this process's CLOCK_MONOTONIC_RAW, rank 0's read ns + offset_ns. */
struct trace_sync {
    uint64_t ns;
    int64_t offset_ns;
    uint64_t uncertainty_ns;
};

struct trace_header {
    char magic[8];
    uint32_t byte_order, version;
    uint32_t header_size; /* where the first chunk may start */
    uint32_t features;    /* a reader refuses bits that it does not know */
    uint32_t flags;
    int32_t pid, parent_pid;
    int32_t rank, ranks; /* in MPI_COMM_WORLD; -1 and 0 outside MPI */
    uint32_t sync_count;
    uint64_t run;          /* equal in the files of one run */
    uint64_t clock_domain; /* equal where CLOCK_MONOTONIC_RAW is the same clock */
    uint64_t realtime_ns;  /* CLOCK_REALTIME at `first` */

    /* Ticks become ns along the line from `first` to latest[latest_index]. The two slots take
     * turns, so that a crash never leaves half an anchor in use. */
    struct trace_anchor first, latest[2];
    uint32_t latest_index;
    uint32_t stop_cause; /* the errno that first made a stream drop events, EFBIG for the cap */
    struct trace_sync syncs[2];

    uint64_t size;      /* a shorter file is truncated */
    uint64_t end_ticks; /* when the process exited; 0 while it runs, or if it was killed */
    uint64_t dropped;   /* events that no chunk's `dropped` counts */
    char host[120];

    uint32_t control; /* alone on its cache line, since every probe reads it */
    uint32_t unused[15];
};

enum {
    CHUNK_EVENTS = 0x73747665,  /* "evts" */
    CHUNK_TALLIES = 0x796c6174, /* "taly" */
    CHUNK_TEAMS = 0x6d616574,   /* "team": records as in CHUNK_EVENTS; see teams.h */
};

struct trace_chunk {
    uint32_t magic; /* stored last */
    uint32_t size;  /* bytes, with this header */
    uint32_t stream;
    int32_t tid;
    uint64_t ticks;   /* what the first delta counts from */
    uint64_t dropped; /* events after this chunk that found no room; it is the stream's last */
    uint64_t dropped_until;
};

enum tally_type {
    TALLY_REGION,
    TALLY_SAMPLING,
    TALLY_TRAFFIC,
    TALLY_COUNTER,
};

/* A thread's sums, whether their events are traced or not. They fill tally chunks, and are updated
 * in place. An entry whose name is 0 is not in use. */
struct trace_tally {
    uint32_t name; /* TALLY_TRAFFIC: the peer plus TALLY_PEER_OFFSET */
    uint8_t type;
    uint8_t running;        /* it is the innermost open region */
    uint8_t around_samples; /* sampled regions lie right inside it, so `self_ticks` is not known */
    uint8_t can_move;       /* TALLY_COUNTER: its mean outermost call has outlasted a renewal */
    union {
        uint32_t sample;  /* the TALLY_SAMPLING that scales it, by its name; or 0 if it is exact */
        uint32_t counter; /* TALLY_COUNTER: its number */
    };
    union {
        uint32_t unfinished; /* calls that did not get their own end */
        struct {
            uint16_t status, self_status; /* TALLY_COUNTER */
        };
    };
    uint64_t calls; /* that have begun; or messages */
    union {
        struct { /* TALLY_REGION */
            uint64_t total_ticks, self_ticks, min_ticks, max_ticks;
            uint64_t open_since; /* or 0 */
            uint64_t latest;     /* until when `self_ticks` is counted */
        };
        struct { /* TALLY_SAMPLING: all outermost teams with this implicit task */
            uint64_t all_ticks;
            uint64_t sampled_calls, sampled_ticks; /* those with detail, each times its weight */
        };
        struct { /* TALLY_COUNTER: as struct trace_count, and `calls` too */
            int64_t rise, self_rise, overhead;
            uint64_t counted_ticks, first_ticks, last_ticks;
        };
        uint64_t bytes; /* TALLY_TRAFFIC */
    };
};

enum {
    TALLY_PEER_OFFSET = 3
};

/* In version 1, where it counts the calls that have ended. */
struct trace_tally_1 {
    uint32_t name, unused;
    uint64_t calls, total_ticks, self_ticks;
};

/* An event chunk holds 32-bit words, up to the first record that starts with 0. Each delta is the
 * ticks since the stream's previous record.
 *
 *   1 name:12 delta:19                       a region begins
 *   010 delta:29                             the innermost open region ends
 *   011 step:2 name:12 delta:15              several OpenMP events; see steps.h
 *   0011 slot:6 step:6 delta:16              an adapter's record again; see repeats.h
 *   00101 op:3 value:24                      enum trace_op; from version 2
 *   00 type:6 flags:8 words:16, delta:32     then `words` words of payload; the first word is
 *                                            stored last, so a record is whole or absent */
#define WORD_BEGIN 0x80000000u
#define WORD_STEP 0x60000000u
#define WORD_END 0x40000000u
#define WORD_REPEAT 0x30000000u
#define WORD_OP 0x28000000u
enum {
    BEGIN_DELTA_BITS = 19,
    BEGIN_NAME_BITS = 12,
    END_DELTA_BITS = 29,
    STEP_DELTA_BITS = 15,
    STEP_SHIFT = 27,
    REPEAT_DELTA_BITS = 16,
    REPEAT_SLOT_SHIFT = 22,
    OP_VALUE_BITS = 24,
    RECORD_TYPE_SHIFT = 24,
    RECORD_FLAGS_SHIFT = 16,
    RECORD_WORDS_MAX = 0xffff,
    RECORD_HEAD_WORDS = 2, /* before the payload */
};

/* Only OP_FOLLOW has a delta. teams.h describes them. */
enum trace_op {
    OP_FOLLOW,
    OP_LEAVE,
    OP_ARRIVAL,
};

/* A reader skips types that it does not know, and payload past the fields that it knows. */
enum trace_type {
    TRACE_TIME = 1,        /* uint64_t ticks, which replace the stream's time */
    TRACE_BEGIN = 2,       /* uint32_t name */
    TRACE_END = 3,         /* flags: END_* */
    TRACE_SPAN_BEGIN = 4,  /* struct trace_span */
    TRACE_SPAN_END = 5,    /* struct trace_span */
    TRACE_MARK = 6,        /* uint32_t name */
    TRACE_VALUE = 7,       /* struct trace_value */
    TRACE_SAMPLE = 8,      /* struct trace_sample; flags: the event's status */
    TRACE_STALL = 9,       /* uint64_t ticks that tare itself used, ending now */
    TRACE_COST = 10,       /* struct trace_cost, which holds until the thread's next */
    TRACE_PAUSED = 11,     /* from now, a switch makes this thread leave out spans or messages */
    TRACE_THREAD = 12,     /* the thread's name and a NUL */
    TRACE_THREAD_END = 13, /* the thread has exited */
    TRACE_NAME = 14,     /* stream 0: struct trace_definition, then name and unit, each with NUL */
    TRACE_PROPERTY = 15, /* stream 0: key and value, each with NUL */
    TRACE_OPENMP_FIRST = 16,
    TRACE_MPI_FIRST = 24,
    TRACE_OPEN = 32,  /* struct trace_open, first in a chunk; only for a reader that starts there */
    TRACE_RUN = 33,   /* struct trace_run; read as a region with TRACE_CALLS */
    TRACE_CALLS = 34, /* uint64_t calls that the innermost region stands for, before its end */
    TRACE_CALLER = 35,  /* uint32_t name of the code that called the region that has just begun */
    TRACE_READING = 36, /* struct trace_reading, for the next begin or end; flags: READING_* */
    TRACE_OP = 40,      /* this and all higher types are the bits of one-word forms */
    TRACE_REPEAT = 48,
    TRACE_STEP = 49,
    TRACE_GAP = 63, /* the reader's report of a chunk's `dropped` */
};

enum {
    END_FORCED = 1,     /* an outer region's end closed it */
    END_UNFINISHED = 2, /* its thread, its process or the recording ended first */
};

struct __attribute__((packed)) trace_span {
    uint32_t name;
    uint64_t id;
};

struct __attribute__((packed)) trace_value {
    uint32_t name;
    double value;
};

struct __attribute__((packed)) trace_sample {
    uint32_t name;
    int64_t value; /* a counter's rise since sampling began, or a gauge's value */
};

/* Calls of one region that followed each other. It is updated in place while it is among the last
 * records of its stream. It starts at its own time, or at the end of the run before it. */
struct trace_run {
    uint32_t name, calls, ticks;
};

enum {
    READING_ENDS = 1, /* it is for an end */
    READING_WIDE = 2, /* `rises` are struct wide_rise */
};

/* By how much each counter has risen since the stream's previous reading, or from 0. */
struct trace_reading {
    uint32_t ticks; /* that it has taken, outside the region */
    int32_t rises[];
};

struct __attribute__((packed)) wide_rise {
    int64_t rise;
    uint32_t status;
};

/* In thousandths of a tick. */
struct trace_cost {
    uint32_t region_milliticks; /* of one begin or end */
    uint32_t record_milliticks; /* of one span event, mark or value */
    uint32_t clock_milliticks;  /* of the clock read in each, which events at one time share */
};

enum trace_adapter {
    ADAPTER_FUNCTIONS,
    ADAPTER_OMPT,
    ADAPTER_GOMP,
    ADAPTER_MPICH, /* and the libraries that derive from it */
    ADAPTER_OPEN_MPI,
    TRACE_ADAPTERS
};

/* All zero until enough calls have been timed. A call is one stretch of the adapter's own code. */
struct trace_adapter_cost {
    uint32_t calls; /* since the thread's previous record that had any */
    uint32_t milliticks;
};

/* A TRACE_COST with what was measured inside the program. Older files have only the first part. */
struct trace_whole_cost {
    struct trace_cost alone;
    uint32_t least_milliticks; /* of a begin or an end, if the program's own work hides the rest */
    uint32_t addition_milliticks; /* of one among many, which tells how fast the core runs now */
    struct trace_adapter_cost adapters[TRACE_ADAPTERS];
    uint32_t cycle_milliticks; /* of an addition that needs the one before */
};

enum {
    NAME_GAUGE = 1,
    NAME_MIRROR = 2,        /* other counters already include it */
    NAME_PER_PROCESS = 4,   /* counts the command, as CPU events do, and not the node */
    NAME_CODE = 8,          /* ends with an address, and its unit says where to look that up */
    NAME_SWITCHED_OFF = 16, /* it was too short for the budget, so its later calls are missing */
    NAME_PLACE = 32,        /* a sampled address, or once it is looked up, fields; see code.h */
};

struct trace_definition {
    uint32_t name; /* from 1 */
    uint16_t kind, flags;
};
