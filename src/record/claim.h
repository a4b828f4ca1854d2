/* Keeps the runs of a folder apart, with no lock, no waiting and no look at another rank's files.
 *
 * FOLDER/.tare-run holds one folder, named after the job that owns the trace. Making or renaming it
 * is atomic, so of the ranks that try at once one succeeds and the others find it done. In it each
 * rank has a claim for each time that it has recorded, its round: a file that lists the trace files
 * of that round. The ranks' claims of one round make a run, whose id is the job's plus the round.
 *
 * No malloc; one thread at a time. */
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
    uint64_t starter; /* equal in the processes that share a claim */
};

struct claim {
    char path[PATH_MAX];
    uint32_t round;
    bool is_new; /* no other process of its starter was there first */
};

/* -EEXIST if the folder has another job's run, and -EALREADY if it has an earlier one of this rank,
 * unless `replace` is set. */
int tare_claim_take(struct claim *claim, const char *folder, struct claimant who, bool replace);

/* Makes the folder this job's whatever it holds. Returns 1 to the one process that does so. */
int tare_claim_seize(const char *folder, uint64_t job);

void tare_claim_path(char path[PATH_MAX], const char *folder, struct claimant who, uint32_t round);
bool tare_claim_is_in(const char *claim, const char *folder);
uint64_t tare_claim_run(const char *claim);

/* True for one process of each node in the claim's run. */
bool tare_claim_node(const char *claim);

/* Gives up the claim of a command that never ran, and with `node` that of the node. */
void tare_claim_release(const char *claim, bool node);

/* Whether `run` is `first`, or a later round of its job. */
bool tare_run_follows(uint64_t run, uint64_t first);

/* Lists a trace file, as a line of its process's tare_launch_id in hexadecimal, '/' and its name.
 */
int tare_claim_add(const char *claim, uint64_t launch, const char *name);

/* From now on, another job may have the folder when it holds no trace file. */
void tare_claim_settle(const char *claim);

/* A process that cannot reach the claim or write its file tells `tare record` why, in a datagram.
 * The address is abstract, so that neither chroot nor a change of user cuts it off. */
struct complaint {
    int32_t error, pid;
    char program[32];
};

struct sockaddr_un tare_claim_address(const char *claim);
void claim_complain(const char *claim, int error);
