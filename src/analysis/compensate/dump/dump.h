/* A trace in the text of pj_dump, as tare-compensate(1) describes it. A function that fails has
 * logged the line and the cause. */
#pragma once

#include <stdio.h>

#include "analysis/compensate/engine.h"
#include "analysis/memory.h"
#include "base/names.h"

/* Indexes count from 1, and 0 is none. */

enum call {
    CALL_LOCAL,
    CALL_SEND,
    CALL_SSEND,
    CALL_BSEND,
    CALL_ISEND,
    CALL_ISSEND,
    CALL_SENDRECV,
    CALL_RECV,
    CALL_IRECV,
    CALL_WAIT,
    CALL_SCATTER,
    CALL_GATHER,
    CALL_COLLECTIVE
};

static inline bool call_sends(enum call call)
{
    return call >= CALL_SEND && call <= CALL_SENDRECV;
}

/* All that states with one type, depth and name share. */
struct label {
    enum call call;
    uint32_t operation;
    int depth;
    const char *type;
    char *tail;
};

enum {
    START,
    END
};

struct state {
    double times[2], moved[2]; /* `moved` is NAN at first */
    uint32_t label, line;
    uint32_t next;         /* in its container */
    uint32_t dependencies; /* the first of what its end depends on */
    int64_t mark;          /* or -1 */
};

struct link {
    double times[2];
    uint64_t bytes;
    int64_t mark;
    uint32_t from, to, label, line;
    uint32_t send, receive, post; /* states */
    enum call kind;               /* CALL_SEND, CALL_SCATTER or CALL_GATHER */
};

enum dependency_kind {
    ON_RECEIVE,
    ON_SEND,
    ON_WAIT,
    ON_MEMBER
};

struct dependency {
    uint32_t next, kind : 2, index : 30; /* of a link, or of a member */
};

/* The members of one collective lie together, by start. */
struct member {
    uint32_t state, container, collective;
    uint32_t needs; /* the last member that had started when this one ended */
};

struct container {
    uint32_t first, last;
    bool unsorted;
};

struct copy_time {
    double bytes, time;
};

/* All zero but for the first four. */
struct dump {
    const char *path;
    double overhead;
    uint64_t sync_bytes;
    bool lower;

    ARRAY(struct copy_time) copy_times; /* from 0 */
    struct tare_names container_names, label_texts, link_labels, words;
    ARRAY(struct container) containers;
    ARRAY(struct label) labels;
    ARRAY(struct state) states;
    ARRAY(struct link) links;
    ARRAY(struct dependency) dependencies;
    ARRAY(struct member) members;
    ARRAY(char *) other_lines;
};

int dump_read_copy_times(struct dump *dump, FILE *file, const char *path);
double dump_copy_time(const struct dump *dump, uint64_t bytes);

/* In this order. */
int dump_read(struct dump *dump, FILE *file);
int dump_match(struct dump *dump);
int dump_move(struct dump *dump, struct outcome *outcome); /* a lane is a container */
void dump_write(const struct dump *dump, FILE *out);
void dump_free(struct dump *dump);

/* edges.c, after dump_match. A lane is a container, and a point's number is 2 * state + end.
 * Returns false if the state's end does not depend on this after all. */
bool dump_edge(const struct dump *dump, uint32_t container, uint32_t state,
               struct dependency dependency, struct edge *edge);

static inline const char *container_name(const struct dump *dump, uint32_t container)
{
    return dump->container_names.texts.items[container - 1];
}

static inline enum call call_of(const struct dump *dump, uint32_t state)
{
    return dump->labels.items[dump->states.items[state].label].call;
}

/* A link's two ends may wait for each other. */
static inline bool is_synchronous(const struct dump *dump, const struct link *link)
{
    enum call call = call_of(dump, link->send);

    return call == CALL_SSEND || call == CALL_ISSEND ||
           (call != CALL_BSEND && link->bytes >= dump->sync_bytes);
}
