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
    char asked[PATH_MAX], folder[PATH_MAX];
    struct claim claim;
    uint64_t run;
} place;

/* A program may clear its environment before its first probe. */
__attribute__((constructor)) static void remember_claim(void)
{
    const char *claim = secure_getenv(CLAIM_VARIABLE);

    if (claim && !place.run)
        strncpy(place.claim.path, claim, sizeof place.claim.path - 1);
}

static int make_folder(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -errno;
}

int tare_make_folders(const char *folder)
{
    static char path[PATH_MAX];
    int error = make_folder(folder), cause = 0;

    if (error != -ENOENT)
        return error;
    strncpy(path, folder, sizeof path - 1);
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        error = make_folder(path);
        cause = error == -ENOENT ? cause : error;
        *slash = '/';
    }
    error = make_folder(folder);
    return error == -ENOENT && cause ? cause : error;
}

static bool join_recorder(const char *folder)
{
    const char *claim = secure_getenv(CLAIM_VARIABLE);

    if (claim)
        strncpy(place.claim.path, claim, sizeof place.claim.path - 1);
    place.run = tare_claim_run(place.claim.path);
    return tare_claim_is_in(place.claim.path, folder);
}

/* Without `tare record` nobody can be asked for another folder, so a later run gets its own. */
static void find_free_folder(const char *folder)
{
    struct tare_job job = tare_job();
    uint64_t tree = job_tree_id();
    struct claimant who = {job.id ? job.id : tree, job.id && job.rank ? job.rank : tree, tree};
    int error, number = 1;

    while (!(error = tare_make_folders(place.folder)) &&
           ((error = tare_claim_take(&place.claim, place.folder, who, false)) == -EEXIST ||
            error == -EALREADY))
        snprintf(place.folder, sizeof place.folder, "%s/" LATER_RUN "%d", folder, ++number);
    place.run = who.job + (error ? 0 : place.claim.round);
    if (error)
        place.claim.path[0] = '\0';
    else if (number > 1 && place.claim.is_new && tare_is_first_rank())
        tare_log("%s holds an earlier trace; this one is in %s", folder, place.folder);
}

static void find_place(const char *folder)
{
    if (strcmp(place.asked, folder) == 0)
        return;
    strncpy(place.asked, folder, sizeof place.asked - 1);
    strncpy(place.folder, folder, sizeof place.folder - 1);
    if (!join_recorder(folder))
        find_free_folder(folder);
}

static int create_in_place(struct tare_file *file, const struct trace_header *header,
                           uint64_t max_size)
{
    int error = tare_make_folders(place.folder);

    error = error ? error : tare_file_create(file, place.folder, header, max_size);
    if (!place.claim.path[0])
        return error;
    /* A file that is made where the claim cannot be seen is in another folder of the same name. */
    int unlisted =
        error ? error : tare_claim_add(place.claim.path, tare_launch_id(), basename(file->path));
    if (error || unlisted == -ENOENT)
        claim_complain(place.claim.path, unlisted);
    return error;
}

uint64_t tare_clock_domain(const char *host)
{
    struct proc_text boot = proc_read("/proc/sys/kernel/random/boot_id");
    uint64_t hash = tare_hash_text(boot.length ? boot.bytes : host) * 0x9e3779b97f4a7c15;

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

int tare_identified_file(struct tare_file *file, const char *folder, uint32_t flags,
                         uint64_t max_size)
{
    find_place(folder);
    struct trace_header header = {.features = FEATURE_STEPS,
                                  .flags = flags,
                                  .pid = getpid(),
                                  .parent_pid = getppid(),
                                  .rank = -1,
                                  .run = place.run};

    gethostname(header.host, sizeof header.host - 1);
    header.clock_domain = tare_clock_domain(header.host);
    struct tare_moment now = tare_clock_moment();
    header.realtime_ns = clock_ns(CLOCK_REALTIME);
    header.first = (struct trace_anchor){now.ticks, now.ns};
    header.latest[0] = (struct trace_anchor){now.ticks + 1000000,
                                             now.ns + (uint64_t)(1e6 * tare_clock_ns_per_tick())};

    int error = create_in_place(file, &header, max_size);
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
