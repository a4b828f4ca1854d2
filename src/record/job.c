#include "record/job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/map.h"
#include "record/claim.h"
#include "record/proc.h"

/* The innermost launcher's first: Slurm's are also set under an mpirun that it has started. */
static const char *const rank_variables[] = {"PMIX_RANK",   "PMI_RANK",       "PMI_ID",
                                             "PALS_RANKID", "FLUX_TASK_RANK", "SLURM_PROCID"};

static uint64_t hash_of_variables(const char *const *names, size_t count)
{
    uint64_t hash = 1;

    for (size_t i = 0; i < count && names[i]; i++) {
        const char *value = secure_getenv(names[i]);
        hash = hash * ID_MIX_FACTOR + tare_hash_text(value ? value : "");
    }
    return hash;
}

/* MPICH's launcher names its job in no variable, but gives each node's proxy the same address.
 * A later job may get that address too: its ranks find their claims taken, or its size differs. */
static uint64_t hydra_job(void)
{
    static const char option[] = "hydra_pmi_proxy\0--control-port";
    static const char *const size[] = {"PMI_SIZE"};

    for (pid_t pid = getppid(); pid > 0; pid = proc_parent(pid)) {
        struct proc_text command = proc_read_of(pid, "cmdline");
        const char *found = memmem(command.bytes, command.length, option, sizeof option);
        if (found)
            return tare_hash_text(found + sizeof option) + hash_of_variables(size, 1);
    }
    return 0;
}

static uint64_t job_named_by_launcher(void)
{
    /* Of PMIx (Open MPI), Cray's PALS, Intel MPI, Flux and Slurm. Each is equal on all ranks;
     * Slurm's step is not when mpirun starts its own rank 0, so the first match stands. */
    static const char *const jobs[][4] = {
        {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
        {"PALS_APID"},
        {"I_MPI_HYDRA_UUID"},
        {"FLUX_JOB_ID"},
        {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_CLUSTER_NAME"},
    };
    static const char of_slurm[] = "slurm.pmix.";

    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        const char *id = secure_getenv(jobs[i][0]);
        /* Slurm's own PMIx name may be left over from the step that has started this one. */
        if (id && strncmp(id, of_slurm, strlen(of_slurm)) != 0)
            return hash_of_variables(jobs[i], COUNT_OF(jobs[i]));
    }
    return 0;
}

uint64_t tare_launch_id(void)
{
    uint64_t job = secure_getenv("MPI_LOCALRANKID") ? hydra_job() : 0;

    return job ? job : job_named_by_launcher();
}

/* A user may set TARE_RUN to any word. `tare record` sets it too, to its run in hexadecimal. That
 * is ignored here, since it holds only for the folder of that `tare record`. */
static uint64_t job_named_by_user(void)
{
    const char *given = secure_getenv("TARE_RUN"), *claim = secure_getenv(CLAIM_VARIABLE);

    if (!given || !*given || (claim && tare_claim_run(claim) == strtoull(given, NULL, 16)))
        return 0;
    return tare_hash_text(given);
}

struct tare_job tare_job(void)
{
    uint64_t id = job_named_by_user();

    if (id)
        return (struct tare_job){.id = id};
    return (struct tare_job){.id = tare_launch_id(),
                             .rank = hash_of_variables(rank_variables, COUNT_OF(rank_variables))};
}

bool tare_is_first_rank(void)
{
    for (size_t i = 0; i < COUNT_OF(rank_variables); i++) {
        const char *rank = secure_getenv(rank_variables[i]);
        if (rank)
            return strcmp(rank, "0") == 0;
    }
    return true;
}

static bool was_started_with(pid_t pid, const char *folder)
{
    static const char variable[] = "TARE_TRACE=";
    struct proc_text all = proc_read_of(pid, "environ");

    for (const char *entry = all.bytes; entry < all.bytes + all.length; entry += strlen(entry) + 1)
        if (strncmp(entry, variable, strlen(variable)) == 0)
            return !folder || strcmp(entry + strlen(variable), folder) == 0;
    return false;
}

/* Setting a variable of our own would change the program's environment. */
uint64_t job_tree_id(void)
{
    const char *folder = secure_getenv("TARE_TRACE");
    pid_t root = getpid(), parent = proc_parent(root);

    while (parent > 0 && was_started_with(parent, folder)) {
        root = parent;
        parent = proc_parent(root);
    }
    uint64_t id = proc_id(root) * ID_MIX_FACTOR;
    return id + tare_hash_text(proc_read("/proc/sys/kernel/random/boot_id").bytes);
}
