#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "analysis/output/destination.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "format/code_file.h"
#include "format/packed.h"
#include "record/control.h"
#include "record/identity.h"
#include "record/settings.h"

#define DEFAULT_FOLDER "tare-trace"

static void add_if_wanted(path_list *files, const char *folder, const char *name, bool with_samples)
{
    if (fnmatch("*" TRACE_SUFFIX, name, FNM_PERIOD | FNM_PATHNAME) == 0 ||
        (with_samples && !strchr(name, '/') && is_code_file_name(name)))
        *PUSH(files) = text_of("%s/%s", folder, name);
}

static void list_folder(path_list *files, const char *folder, bool with_samples)
{
    DIR *listing = opendir(folder);

    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        add_if_wanted(files, folder, entry->d_name, with_samples);
    closedir(listing);
}

void folder_list(path_list *files, const char *folder)
{
    list_folder(files, folder, false);
}

static int list_claimed(path_list *files, const char *folder, const char *claim, bool with_samples)
{
    char line[PATH_MAX], *name;
    bool launched = false;
    FILE *list = fopen(claim, "re");

    if (!list)
        return -errno;
    for (uint64_t own = tare_launch_id(); fgets(line, sizeof line, list);) {
        line[strcspn(line, "\n")] = '\0';
        uint64_t launch = strtoull(line, &name, 16);
        if (*name != '/')
            continue;
        launched |= launch && launch != own;
        add_if_wanted(files, folder, name + 1, with_samples);
    }
    fclose(list);
    return launched;
}

int folder_list_claimed(path_list *files, const char *folder, const char *claim)
{
    return list_claimed(files, folder, claim, false);
}

uint64_t folder_file_cap(void)
{
    const char *cap = getenv("TARE_MAX_SIZE");
    uint64_t max_size = 0;

    if (cap)
        tare_parse_size(cap, &max_size);
    return max_size;
}

uint32_t folder_file_flags(void)
{
    uint32_t flags = 0;

    if (tare_is_switched_on("TARE_SUMMARY"))
        flags |= FILE_SUMMARY;
    if (!tare_is_switched_on("TARE_NO_MMAP"))
        flags |= FILE_MAPPED;
    return flags;
}

void path_list_free(path_list *files)
{
    EACH (file, files)
        free(*file);
    free(files->items);
}

/* A file with no header yet may be one that another rank is just creating. */
static bool is_earlier(const char *path, uint64_t run)
{
    struct trace_header header;

    if (!trace_peek(path, &header))
        return access(path, R_OK) != 0;
    return !tare_run_follows(header.run, run);
}

static void remove_control(const char *folder)
{
    OWNED *path = text_of("%s/" CONTROL_FILE, folder);

    unlink(path);
}

/* Frees the list. */
static int remove_earlier(path_list *files, uint64_t run)
{
    int error = 0;

    EACH (file, files) {
        if (error || !is_earlier(*file, run))
            continue;
        OWNED *draft = text_of("%s" PACKING_SUFFIX, *file);
        unlink(draft);
        if (unlink(*file) != 0 && errno != ENOENT) {
            tare_log("%s is of an earlier trace, and cannot be removed: %s; name another folder",
                     *file, tare_error_text(errno));
            error = -ECANCELED;
        }
    }
    path_list_free(files);
    return error;
}

/* One rank seizes the folder and clears it. The others start without waiting for that. */
static int replace_other_job(const char *folder, uint64_t job)
{
    path_list files = {0};

    remove_control(folder); /* first, or they might start with the earlier run's switches */
    int seized = tare_claim_take_by_force(folder, job);
    if (seized <= 0)
        return seized;
    list_folder(&files, folder, true);
    return remove_earlier(&files, job);
}

/* Each rank removes only its own, as another may still be in that round or before it. */
static int replace_last_round(const struct recording_folder *folder, struct claimant who)
{
    char last[PATH_MAX];
    path_list files = {0};

    remove_control(folder->path);
    tare_claim_path(last, folder->path, who, folder->claim.round - 1);
    if (list_claimed(&files, folder->path, last, true) > 0)
        list_folder(&files, folder->path, true);
    return remove_earlier(&files, tare_claim_run(folder->claim.path));
}

static int take(struct recording_folder *folder, struct claimant who, bool replace)
{
    const char *outer = getenv(CLAIM_VARIABLE);

    if (outer && tare_claim_is_in(outer, folder->path) && access(outer, F_OK) == 0) {
        snprintf(folder->claim.path, sizeof folder->claim.path, "%s", outer);
        folder->nested = folder->in_job = true;
        return 0;
    }
    int error = tare_claim_take(&folder->claim, folder->path, who, replace);
    if (error == -EEXIST && replace) {
        error = replace_other_job(folder->path, who.job);
        if (!error)
            error = tare_claim_take(&folder->claim, folder->path, who, replace);
    }
    if (!error && replace && folder->claim.round)
        error = replace_last_round(folder, who);
    return error;
}

static int take_at(struct recording_folder *folder, const char *path, struct claimant who,
                   bool replace)
{
    int error = tare_make_folders(path);

    free(folder->path);
    folder->path = NULL;
    if (error)
        return error;
    folder->path = realpath(path, NULL);
    if (!folder->path)
        return -errno;
    error = take(folder, who, replace);
    return error == -EALREADY ? -EEXIST : error;
}

int folder_prepare(struct recording_folder *folder, const char *wanted, bool replace)
{
    struct tare_job job = tare_job();
    uint64_t self = clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    struct claimant who = {
        .job = job.id ? job.id : self, .rank = job.rank ? job.rank : self, .starter = self};
    OWNED *path = text_of("%s", wanted ? wanted : DEFAULT_FOLDER);

    *folder = (struct recording_folder){.in_job = job.id != 0};
    int error = take_at(folder, path, who, replace);
    for (int number = 2; error == -EEXIST && !wanted; number++) {
        free(path);
        path = text_of(DEFAULT_FOLDER ".%d", number);
        error = take_at(folder, path, who, replace);
    }
    if (error == -EEXIST)
        tare_log("%s holds an earlier trace, or the start of one; name another folder, or give "
                 "--force to replace it",
                 path);
    else if (error && error != -ECANCELED)
        cannot_write(path, error);
    return error;
}

bool file_has_ended(const struct trace_header *header, pid_t command)
{
    char host[sizeof header->host] = "";

    gethostname(host, sizeof host - 1);
    if (strcmp(host, header->host) != 0 || header->pid == getpid())
        return header->end_ticks != 0;
    return header->pid == command || (header->end_ticks && kill(header->pid, 0) != 0);
}
