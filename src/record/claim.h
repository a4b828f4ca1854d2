/* Keeps apart the runs that are recorded into one folder, with no lock, no waiting and no look
 * at another rank's files.
 *
 *   owner    FOLDER/.tare-run holds one folder, named after the job that owns the trace. Making or
 *            renaming it is atomic, so of the ranks that try at once one succeeds, and the others
 *            find it done.
 *   round    One job may record several times. Each rank counts these rounds from 0.
 *   claim    A file in the owner's folder, for one rank and one round. It lists that rank's trace
 *            files of the round.
 *   run      The ranks' claims of one round. Its id is the job's plus the round.
 *   starter  The id of a `tare record`, or of a tree of processes without one. Processes with the
 *            same starter share a claim; any other begins the next round.
 *
 * Ownership: it allocates nothing. A `const char *claim` is the path of a claim.
 * Threads: one at a time, since paths are built in static buffers. It calls no malloc, so that a
 * probe in a signal handler can use it. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The path of the claim of `tare record`, for the processes of its command. */
#define CLAIM_VARIABLE "TARE_CLAIM"

struct claimant {
    uint64_t job, rank;
    uint64_t starter;
};

struct claim {
    char path[PATH_MAX];
    uint32_t round;
    bool is_new; /* no other process of its starter was there first */
};

/* Makes or joins the claim. -EEXIST if the folder has another job's run, and -EALREADY if it has an
 * earlier one of this rank, unless `replace` is set. */
int tare_claim_take(struct claim *claim, const char *folder, struct claimant who, bool replace);

/* Makes the folder this job's whatever it holds. Returns 1 to the one process that does so, and 0
 * to the job's others. */
int tare_claim_take_by_force(const char *folder, uint64_t job);

void tare_claim_path(char path[PATH_MAX], const char *folder, struct claimant who, uint32_t round);
bool tare_claim_is_in(const char *claim, const char *folder);
uint64_t tare_claim_run(const char *claim);

/* Claims the counters of this node for the claim's run. True for one process of each node. */
bool tare_claim_node(const char *claim);

/* Gives up the claim of a command that never ran, and with `node` that of the node. */
void tare_claim_release(const char *claim, bool node);

/* Whether `run` is `first`, or a later round of its job. */
bool tare_run_follows(uint64_t run, uint64_t first);

/* Adds a trace file to the claim's list, and settles the claim. The line is `launch` in
 * hexadecimal,
 * '/' and the name; `launch` is the process's tare_launch_id. */
int tare_claim_add(const char *claim, uint64_t launch, const char *name);

/* Marks the job as one that has written or has ended. From then on, another job may take the folder
 * if that holds no trace file. */
void tare_claim_settle(const char *claim);

/* A process that cannot reach the claim or write its file tells `tare record` why, in a datagram.
 * The address is abstract, so that neither chroot nor a change of user cuts it off. */
struct complaint {
    int32_t error, pid; /* the error is a positive errno */
    char program[32];
};

struct sockaddr_un tare_claim_address(const char *claim);
void claim_complain(const char *claim, int error);
