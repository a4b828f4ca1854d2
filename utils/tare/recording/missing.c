#include "missing.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/log.h"
#include "program.h"
#include "record/identity.h"

enum {
    RANKS_MAX = 1 << 26,
    RANGES_SHOWN = 20,
    FEW_SAMPLES = 20 /* as any program takes to start */
};

int missing_listen(const struct recording_folder *folder)
{
    struct sockaddr_un address = tare_claim_address(folder->claim.path);
    int fd = folder->nested ? -1 : socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static void log_lost_claim(const struct recording_folder *folder, int error)
{
    if (access(folder->path, F_OK) != 0 && errno == ENOENT)
        tare_log("the trace is lost: %s was removed or renamed while the command ran",
                 folder->path);
    else if (error == -ENOENT)
        tare_log(
            "the trace is lost, or a part of it: %s was removed or replaced while the command ran",
            folder->path);
    else
        tare_log("the trace may be lost: cannot read %s: %s", folder->path, tare_error_text(error));
}

static bool log_removed(const path_list *files)
{
    const char *first = NULL;
    size_t count = 0;

    EACH (file, files) {
        if (access(*file, F_OK) == 0 || errno != ENOENT)
            continue;
        if (!first)
            first = *file;
        count++;
    }
    if (count)
        tare_log(
            "the trace has lost %zu of its %zu files, such as %s: removed or renamed while the "
            "command ran",
            count, files->count, first);
    return count > 0;
}

static bool log_complaints(const struct recording_folder *folder, int listener)
{
    struct complaint first, other;

    if (recv(listener, &first, sizeof first, 0) != sizeof first)
        return false;
    bool more = recv(listener, &other, sizeof other, 0) > 0;
    tare_log("the trace lacks %.*s (process %d)%s, which could not write to %s: %s",
             (int)sizeof first.program, first.program, first.pid, more ? " and more" : "",
             folder->path,
             first.error == ENOENT ? "under its root directory or mounts, that is not this folder"
                                   : tare_error_text(first.error));
    return true;
}

static void log_nothing(const struct recording_folder *folder, char *const *command, bool left_out,
                        uint64_t samples)
{
    const char *what = samples > FEW_SAMPLES ? "only hot code" : "nothing";
    const char *where = folder->in_job ? " on the first rank" : "";

    /* The program may follow a launcher, or env. */
    for (; *command; command++) {
        const char *obstacle = program_obstacle(*command);
        if (obstacle) {
            tare_log("%s was recorded%s: %s %s, so tare cannot be loaded into it", what, where,
                     *command, obstacle);
            return;
        }
    }
    tare_log(
        "%s was recorded%s: in the processes that loaded tare, the command ran no region of %s",
        what, where,
        left_out ? "the kinds that were asked for" : "tare.h, threads, OpenMP, MPI or Kokkos");
}

/* How many processes have had each rank, in jobs of one size. */
typedef ARRAY(uint32_t) rank_counts;

/* A rank that is there less often than another is missing from one of the jobs. */
static void log_missing_of(rank_counts traced, const char *folder)
{
    char list[RANGES_SHOWN * sizeof ", 67108863-67108863" + sizeof "..."], *end = list;
    size_t missing = 0, ranges = 0;
    uint32_t jobs = 0;

    EACH (count, &traced)
        jobs = MAX(jobs, *count);
    for (size_t first = 0, next; first < traced.count; first = next + 1) {
        for (next = first; next < traced.count && traced.items[next] < jobs;)
            next++;
        missing += next - first;
        if (next == first)
            continue;
        ranges++;
        if (ranges > RANGES_SHOWN)
            continue;
        end += sprintf(end, "%s%zu", end > list ? ", " : "", first);
        if (next - first > 1)
            end += sprintf(end, "-%zu", next - 1);
    }
    if (missing)
        tare_log("the trace lacks rank%s %s%s of %zu; each node needs tare's libraries, its "
                 "variables and the folder %s",
                 missing > 1 ? "s" : "", list, ranges > RANGES_SHOWN ? "..." : "", traced.count,
                 folder);
}

static void log_missing_ranks(const path_list *files, const char *folder)
{
    ARRAY(rank_counts) sizes = {0};
    struct tare_map numbers = {0}; /* a job's size -> index in `sizes` + 1 */

    EACH (file, files) {
        struct trace_header header;
        if (!trace_peek(*file, &header) || header.rank < 0 || header.rank >= header.ranks ||
            header.ranks > RANKS_MAX)
            continue;
        uint64_t *number = map_at(&numbers, header.ranks, 0);
        if (!*number)
            *number = sizes.count + 1;
        rank_counts *traced = AT(&sizes, *number - 1);
        if (ARRAY_EXTEND(traced, header.ranks))
            out_of_memory();
        ++*AT(traced, header.rank);
    }
    EACH (traced, &sizes) {
        log_missing_of(*traced, folder);
        free(traced->items);
    }
    free(sizes.items);
    tare_map_free(&numbers);
}

/* A rank of a job looks only at its own files, and never lists the folder. */
bool missing_log(const struct recording_folder *folder, int listener, char *const *command,
                 bool left_out, uint64_t samples)
{
    path_list own = {0}, all = {0};
    int launched = folder_list_claimed(&own, folder->path, folder->claim.path);
    bool lost = launched < 0;

    if (lost)
        log_lost_claim(folder, launched);
    else
        lost = log_removed(&own);
    if (!folder->in_job || launched > 0)
        folder_list(&all, folder->path);
    if (!lost)
        log_missing_ranks(&all, folder->path);
    lost |= log_complaints(folder, listener);
    bool empty = !lost && !own.count && !all.count;
    if (empty && (!folder->in_job || tare_is_first_rank()))
        log_nothing(folder, command, left_out, samples);
    path_list_free(&own);
    path_list_free(&all);
    return empty;
}
