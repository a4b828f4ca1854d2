#include "record/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/map.h"

/* Static, as the first probe may run on a signal handler's small stack. */
static char text[128 << 10];

/* Reads the start of a file into `text`, and returns its length. */
static size_t read_text(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, sizeof text - 1);

    if (fd >= 0)
        close(fd);
    length = length > 0 ? length : 0;
    text[length] = '\0';
    return length;
}

static size_t read_process_file(long pid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    return read_text(path);
}

/* As proc(5) numbers them. */
enum {
    PARENT = 4,
    START_TIME = 22
};

static long process_field(long pid, int field)
{
    read_process_file(pid, "stat");
    const char *space = strrchr(text, ')');
    for (int i = 2; space && i < field; i++)
        space = strchr(space + 1, ' ');
    return space ? strtol(space, NULL, 10) : 0;
}

static uint64_t mix(uint64_t hash, const char *more)
{
    return hash * 0x9e3779b97f4a7c15 + tare_hash_text(more);
}

/* The oldest ancestor that was started with TARE_TRACE. Setting a variable of our own would change
 * the program's environment. */
static uint64_t tree_id(void)
{
    static const char variable[] = "TARE_TRACE=";
    long root = getpid(), parent;

    while ((parent = process_field(root, PARENT)) > 0 &&
           memmem(text, read_process_file(parent, "environ"), variable, strlen(variable)))
        root = parent;
    return (uint64_t)process_field(root, START_TIME) << 22 | root;
}

/* MPICH's launcher names its job in no variable, but gives each node's proxy the same address. */
static uint64_t hydra_job(void)
{
    static const char option[] = "hydra_pmi_proxy\0--control-port";

    for (long pid = getppid(); pid > 0; pid = process_field(pid, PARENT)) {
        const char *found = memmem(text, read_process_file(pid, "cmdline"), option, sizeof option);
        if (found)
            return tare_hash_text(found + sizeof option);
    }
    return 0;
}

static uint64_t job_named_by_launcher(void)
{
    /* Of PMIx (Open MPI, srun), Cray's PALS, Intel MPI, Flux and Slurm. Each is equal on all ranks;
     * Slurm's step is not when mpirun starts its own rank 0, so the first match stands. */
    static const char *const jobs[][2] = {
        {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
        {"PALS_APID"},
        {"I_MPI_HYDRA_UUID"},
        {"FLUX_JOB_ID"},
        {"SLURM_STEP_ID", "SLURM_JOB_ID"},
    };

    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        const char *id = secure_getenv(jobs[i][0]);
        const char *more = jobs[i][1] ? secure_getenv(jobs[i][1]) : NULL;
        if (id)
            return mix(tare_hash_text(id), more ? more : "");
    }
    return 0;
}

uint64_t tare_launch_id(void)
{
    uint64_t job = secure_getenv("MPI_LOCALRANKID") ? hydra_job() : 0;

    return job ? job : job_named_by_launcher();
}

uint64_t tare_run_id(bool job_only)
{
    const char *given = secure_getenv("TARE_RUN");
    char *end;

    /* `tare record` passes its own id on in hexadecimal. A user may give any word. */
    if (given && *given) {
        uint64_t number = strtoull(given, &end, 16);
        return number && !*end ? number : tare_hash_text(given);
    }
    uint64_t job = tare_launch_id();
    return job || job_only ? job : tree_id();
}

bool tare_is_first_rank(void)
{
    static const char *const variables[] = {"PMIX_RANK", "PMI_RANK", "PALS_RANKID",
                                            "FLUX_TASK_RANK", "SLURM_PROCID"};

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (secure_getenv(variables[i]))
            return strcmp(secure_getenv(variables[i]), "0") == 0;
    return true;
}

static uint64_t clock_domain(const char *host)
{
    uint64_t hash = read_text("/proc/sys/kernel/random/boot_id") ? mix(0, text) : mix(0, host);

    read_text("/proc/self/timens_offsets");
    return mix(hash, text);
}

void tare_make_folders(const char *folder)
{
    snprintf(text, PATH_MAX, "%s/", folder);
    for (char *slash = text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(text, 0777);
        *slash = '/';
    }
}

static void add_properties(struct tare_file *file)
{
    size_t length = read_text("/proc/self/cmdline");

    for (size_t i = 0; i + 1 < length; i++)
        if (!text[i])
            text[i] = ' ';
    tare_file_property(file, "program", program_invocation_short_name);
    tare_file_property(file, "command", text);
    tare_file_property(file, "clock", tare_clock_name());
}

int tare_identified_file(struct tare_file *file, const char *folder, uint32_t flags,
                         uint64_t max_size)
{
    struct trace_header header = {.flags = flags,
                                  .pid = getpid(),
                                  .parent_pid = getppid(),
                                  .rank = -1,
                                  .run = tare_run_id(false)};

    gethostname(header.host, sizeof header.host - 1);
    header.clock_domain = clock_domain(header.host);
    struct tare_moment now = tare_clock_moment();
    header.realtime_ns = clock_ns(CLOCK_REALTIME);
    header.first = (struct trace_anchor){now.ticks, now.ns};
    header.latest[0] = (struct trace_anchor){now.ticks + 1000000,
                                             now.ns + (uint64_t)(1e6 * tare_clock_ns_per_tick())};

    tare_make_folders(folder);
    int error = tare_file_create(file, folder, &header, max_size);
    if (error)
        return error;
    add_properties(file);
    tare_anchor_now(file);
    return 0;
}

void tare_anchor_now(struct tare_file *file)
{
    struct tare_moment now = tare_clock_moment();

    if (now.ticks > file->header->first.ticks)
        tare_file_anchor(file, (struct trace_anchor){now.ticks, now.ns});
}

void tare_mark_ended(struct tare_file *file)
{
    tare_anchor_now(file);
    file->header->end_ticks = tare_clock_ticks();
}
