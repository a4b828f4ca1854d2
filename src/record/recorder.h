/* The recorder keeps this process's trace file, and a recording is one thread's part of that.
 *
 * Ownership: the file is static, and stays open until the process ends. Each thread owns its
 * recording; recording_close may keep a copy for a later thread.
 * Threads: the caller holds the process lock, unless a function says otherwise. It calls no
 * malloc. */
#pragma once

#include "format/writer.h"
#include "record/placement.h"

/* The word that switches probes: in the file once there is one, so that `tare ctl` reaches it. */
extern uint32_t *recorder_control;

/* The process's time counts from here, though its file starts only with its first probe. */
void recorder_note_begin(void);

/* Opens the file at the first call, if one is asked for. NULL if there is none. */
struct tare_file *recorder_start(void);

/* The same, but it opens nothing. */
struct tare_file *recorder_file(void);

/* Names are defined in the order of their ids. Returns how many are; needs no lock. */
uint32_t recorder_name_count(void);
int recorder_define_next(const char *name, enum trace_kind kind, const char *code);

/* Notes that the budget has switched a region off. Nothing is done if its name is not defined. */
void recorder_note_switched_off(uint32_t id, const char *name, enum trace_kind kind,
                                const char *code);

/* Whether the file is written through mmap. Needs no lock. */
bool recorder_is_mapped(void);

/* At exit. Threads that still run may go on recording. */
void recorder_finish(void);

/* In the child of a fork, which starts its own file at its first event. */
void recorder_forget(void);

/* When, in ticks, the file needs another anchor; see tare_anchor_now. Needs no lock. */
uint64_t recorder_anchor_due(void);
void recorder_anchor(void);

struct recording {
    struct tare_stream stream;
    struct tare_stream teams; /* the OpenMP teams that it has started; see format/teams.h */
    struct tare_tallies tallies;
    char name[17]; /* of its thread, as last recorded */
    bool has_spans;
    bool is_shared;         /* with threads that have ended */
    uint32_t noted_control; /* the control word that the latest TRACE_PAUSED stands for */
    struct placement placement;
};

/* These two are for the calling thread. */
void recording_open(struct recording *recording, uint64_t ticks);
void recording_update_name(struct recording *recording);

void recording_flush(const struct recording *recording);

/* At exit, for a thread that still runs. */
void recording_finish(const struct recording *recording);

/* At the end of its thread. */
void recording_close(struct recording *recording, uint64_t ticks);
