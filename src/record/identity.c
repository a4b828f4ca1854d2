#include "record/identity.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "record/claim.h"
#include "record/proc.h"

/* Where this process's run is. The child of a fork keeps it. */
static struct {
    char asked[PATH_MAX];
    char folder[PATH_MAX]; /* the same, or one inside it if that holds another run */
    struct claim claim;
    uint64_t run;
} destination;

/* A program may clear its environment before its first probe. */
__attribute__((constructor)) static void remember_claim(void)
{
    const char *claim = secure_getenv(CLAIM_VARIABLE);

    if (claim && !destination.run)
        strncpy(destination.claim.path, claim, sizeof destination.claim.path - 1);
}

static int make_folder(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -errno;
}

int tare_make_folders(const char *folder)
{
    static char path[PATH_MAX];
    int error = make_folder(folder);
    int cause = 0;

    if (error != -ENOENT)
        return error;
    strncpy(path, folder, sizeof path - 1);
    if (!path[0])
        return error;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        error = make_folder(path);
        if (error != -ENOENT)
            cause = error;
        *slash = '/';
    }
    error = make_folder(folder);
    return error == -ENOENT && cause ? cause : error;
}

/* Whether a `tare record` above this process has claimed the folder. */
static bool join_tare_record(const char *folder)
{
    const char *claim = secure_getenv(CLAIM_VARIABLE);

    if (claim)
        strncpy(destination.claim.path, claim, sizeof destination.claim.path - 1);
    destination.run = tare_claim_run(destination.claim.path);
    return tare_claim_is_in(destination.claim.path, folder);
}

/* Without `tare record` nobody can be asked for another folder, so a later run gets its own. */
static void find_free_folder(const char *folder)
{
    struct tare_job job = tare_job();
    uint64_t tree = job_tree_id();
    struct claimant who = {.job = job.id ? job.id : tree,
                           .rank = job.id && job.rank ? job.rank : tree,
                           .starter = tree};
    int error, number = 1;

    for (;;) {
        error = tare_make_folders(destination.folder);
        if (!error)
            error = tare_claim_take(&destination.claim, destination.folder, who, false);
        if (error != -EEXIST && error != -EALREADY)
            break;
        number++;
        snprintf(destination.folder, sizeof destination.folder, "%s/" LATER_RUN "%d", folder,
                 number);
    }
    destination.run = who.job + (error ? 0 : destination.claim.round);
    if (error)
        destination.claim.path[0] = '\0';
    else if (number > 1 && destination.claim.is_new && tare_is_first_rank())
        tare_log("%s holds an earlier trace; this one is in %s", folder, destination.folder);
}

static void find_destination(const char *folder)
{
    if (strcmp(destination.asked, folder) == 0)
        return;
    strncpy(destination.asked, folder, sizeof destination.asked - 1);
    strncpy(destination.folder, folder, sizeof destination.folder - 1);
    if (!join_tare_record(folder))
        find_free_folder(folder);
}

static int create_at_destination(struct tare_file *file, const struct trace_header *header,
                                 uint64_t max_size)
{
    int error = tare_make_folders(destination.folder);

    if (!error)
        error = tare_file_create(file, destination.folder, header, max_size);
    if (!destination.claim.path[0])
        return error;
    if (error) {
        claim_complain(destination.claim.path, error);
        return error;
    }
    /* A file that is made where the claim cannot be seen is in another folder of the same name. */
    if (tare_claim_add(destination.claim.path, tare_launch_id(), basename(file->path)) == -ENOENT)
        claim_complain(destination.claim.path, -ENOENT);
    return 0;
}

uint64_t tare_clock_domain(const char *host)
{
    struct proc_text boot = proc_read("/proc/sys/kernel/random/boot_id");
    uint64_t hash = tare_hash_text(boot.length ? boot.bytes : host) * ID_MIX_FACTOR;

    return hash + tare_hash_text(proc_read("/proc/self/timens_offsets").bytes);
}

static void add_properties(struct tare_file *file)
{
    struct proc_text command = proc_read("/proc/self/cmdline");

    for (size_t i = 0; i + 1 < command.length; i++)
        if (!command.bytes[i])
            command.bytes[i] = ' ';
    tare_file_property(file, "program", program_invocation_short_name);
    tare_file_property(file, "command", command.bytes);
    tare_file_property(file, "clock", tare_clock_name());
}

int tare_create_process_file(struct tare_file *file, const char *folder, uint32_t flags,
                             uint64_t max_size)
{
    find_destination(folder);
    struct trace_header header = {.features = FEATURE_STEPS,
                                  .flags = flags,
                                  .pid = getpid(),
                                  .parent_pid = getppid(),
                                  .rank = -1,
                                  .run = destination.run};

    gethostname(header.host, sizeof header.host - 1);
    header.clock_domain = tare_clock_domain(header.host);
    struct tare_moment now = tare_clock_moment();
    header.realtime_ns = clock_ns(CLOCK_REALTIME);
    header.first = (struct trace_anchor){now.ticks, now.ns};
    /* Until there is a real second anchor, one is made from the clock's estimated rate. */
    const uint64_t ticks_ahead = 1000000;
    uint64_t ns_ahead = (uint64_t)((double)ticks_ahead * tare_clock_ns_per_tick());
    header.latest[0] = (struct trace_anchor){now.ticks + ticks_ahead, now.ns + ns_ahead};

    int error = create_at_destination(file, &header, max_size);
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
    tare_file_set_end(file, tare_clock_ticks());
}
