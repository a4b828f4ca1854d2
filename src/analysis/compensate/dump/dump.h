/* Compensates a trace in the text of pj_dump, which tare-compensate(1) describes. In its terms,
 * a container is a process, a state is a region, and a link is a message. A mark is a number by
 * which a link or a wait names its send. A point is the start or the end of a state.
 *
 * Indexes count from 1, and 0 means none. A function that fails has logged the line and the
 * cause.
 *
 * Ownership: the whole text is kept in struct dump until dump_free, which is due after a failure
 * too. The caller closes the files.
 * Threads: one at a time. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "analysis/compensate/engine.h"
#include "analysis/memory.h"
#include "base/names.h"

/* Calls of one class wait in the same way. CALL_LOCAL is any state that waits for nobody. */
enum call_class {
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

static inline bool call_sends(enum call_class call)
{
    return call >= CALL_SEND && call <= CALL_SENDRECV;
}

static inline bool call_is_collective(enum call_class call)
{
    return call >= CALL_SCATTER;
}

/* What follows "MPI_" or "PMPI_", or NULL for any other name. */
static inline const char *after_mpi_prefix(const char *name)
{
    if (name[0] == 'P')
        name++;
    return strncasecmp(name, "MPI_", strlen("MPI_")) == 0 ? name + strlen("MPI_") : NULL;
}

/* What all states with the same type, depth and name have in common. */
struct state_label {
    enum call_class call;
    uint32_t name; /* of `words` */
    int depth;
    const char *type;
    char *tail; /* the fields of depth and name, ready to be written */
};

/* The indexes of `times`. */
enum {
    START,
    END
};

static inline uint32_t point_number(uint32_t state, int end)
{
    return 2 * state + end;
}

static inline uint32_t state_of_point(uint32_t point)
{
    return point / 2;
}

/* START or END. */
static inline int end_of_point(uint32_t point)
{
    return point % 2;
}

struct dump_state {
    double times[2], moved[2]; /* `moved` is NAN at first */
    uint32_t label, line;
    uint32_t next;         /* in its container */
    uint32_t dependencies; /* the first in the list of what its end depends on */
    int64_t mark;          /* or -1 */
};

struct dump_link {
    double times[2];
    uint64_t bytes;
    int64_t mark;
    uint32_t from, to;            /* containers */
    uint32_t label, line;         /* the label is of `link_labels` */
    uint32_t send, receive, post; /* states; `post` is an MPI_Irecv, or else `receive` */
    enum call_class kind;         /* CALL_SEND, CALL_SCATTER or CALL_GATHER */
};

/* What a state is to a link or a collective. */
enum dependency_kind {
    ON_RECEIVE, /* it receives the link */
    ON_SEND,    /* it sends it */
    ON_WAIT,    /* it waits until that send is complete */
    ON_MEMBER   /* it is a member of a collective */
};

struct dependency {
    uint32_t next, kind : 2, index : 30; /* of a link, or of a member */
};

/* One container's call of a collective. The members of one collective lie together, by start. */
struct collective_member {
    uint32_t state, container, collective;
    uint32_t needs; /* the last member that had started when this one ended */
};

struct container {
    uint32_t first, last; /* states */
    bool unsorted;
};

struct copy_time {
    double bytes, time;
};

struct dump {
    /* From the caller, who sets the rest to zero. */
    const char *path;
    double overhead;
    uint64_t sync_bytes;
    bool lower;

    ARRAY(struct copy_time) copy_times; /* by size; its indexes count from 0 */
    struct tare_names container_names;
    struct tare_names label_texts; /* the keys by which `labels` are found */
    struct tare_names link_labels; /* a link's fields of container and type */
    struct tare_names words;       /* the types and names of states */
    ARRAY(struct container) containers;
    ARRAY(struct state_label) labels;
    ARRAY(struct dump_state) states;
    ARRAY(struct dump_link) links;
    ARRAY(struct dependency) dependencies;
    ARRAY(struct collective_member) members;
    ARRAY(char *) other_lines;
};

/* Both need a `dump` in scope. */
#define STATE_AT(index) (&dump->states.items[index])
#define EACH_DEPENDENCY(item, state)                                                               \
    for (__auto_type(item) = &dump->dependencies.items[STATE_AT(state)->dependencies];             \
         (item) != dump->dependencies.items; (item) = &dump->dependencies.items[(item)->next])

int dump_read_copy_times(struct dump *dump, FILE *file, const char *path);
double dump_copy_time(const struct dump *dump, uint64_t bytes);

/* Call them in this order. */
int dump_read(struct dump *dump, FILE *file);
int dump_match(struct dump *dump);
int dump_move(struct dump *dump,
              struct compensation_outcome *outcome); /* the outcome's thread is a container */
void dump_write(const struct dump *dump, FILE *out);
void dump_free(struct dump *dump);

/* edges.c, after dump_match. In the edge, a thread is a container, and points have the
 * numbers of point_number. Returns false if the state's end need not wait for this dependency. */
bool dump_edge(const struct dump *dump, uint32_t container, uint32_t state,
               struct dependency dependency, struct edge *edge);

static inline const char *container_name(const struct dump *dump, uint32_t container)
{
    return dump->container_names.texts.items[container - 1];
}

static inline const struct state_label *label_of(const struct dump *dump, uint32_t state)
{
    return &dump->labels.items[STATE_AT(state)->label];
}

static inline enum call_class call_of(const struct dump *dump, uint32_t state)
{
    return label_of(dump, state)->call;
}

/* Whether the link's send may have to wait for its receive. */
static inline bool is_synchronous(const struct dump *dump, const struct dump_link *link)
{
    enum call_class call = call_of(dump, link->send);

    return call == CALL_SSEND || call == CALL_ISSEND ||
           (call != CALL_BSEND && link->bytes >= dump->sync_bytes);
}
