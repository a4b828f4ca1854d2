#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "analysis/output/destination.h"
#include "base/log.h"
#include "record/control.h"
#include "record/identity.h"

#define DEFAULT_FOLDER "tare-trace"
#define CLAIM ".counters-"

/* A file with no header yet may be one that another rank is just creating. */
static bool is_of_another_run(int folder, const char *name, uint64_t run)
{
    struct trace_header header = {0};

    if (strncmp(name, CLAIM, strlen(CLAIM)) == 0)
        return strtoull(name + strlen(CLAIM), NULL, 16) != run;
    if (fnmatch("*" TRACE_SUFFIX, name, FNM_PERIOD) != 0)
        return false;
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno != ENOENT;
    bool whole = read(fd, &header, sizeof header) == sizeof header && header.host[0];
    close(fd);
    return whole && header.run != run;
}

/* Whether other runs' files are there, or are still there after removing them. */
static bool holds_other_runs(const char *path, uint64_t run, bool replace)
{
    DIR *folder = opendir(path);
    bool found = false;

    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        if (!is_of_another_run(dirfd(folder), entry->d_name, run))
            continue;
        if (replace)
            unlinkat(dirfd(folder), CONTROL_FILE, 0);
        found = !replace || (unlinkat(dirfd(folder), entry->d_name, 0) != 0 && errno != ENOENT);
    }
    if (folder)
        closedir(folder);
    return found;
}

char *folder_prepare(const char *wanted, uint64_t run, bool replace)
{
    OWNED *path = text_of("%s", wanted ? wanted : DEFAULT_FOLDER);

    for (int number = 2; holds_other_runs(path, run, replace); number++) {
        if (wanted) {
            tare_log("%s holds an earlier trace%s; name another folder%s", path,
                     replace ? " that cannot be removed" : "",
                     replace ? "" : ", or give --force to replace it");
            return NULL;
        }
        free(path);
        path = text_of(DEFAULT_FOLDER ".%d", number);
    }
    tare_make_folders(path);
    OWNED *inside = text_of("%s/.", path);
    char *absolute = access(inside, W_OK | X_OK) == 0 ? realpath(path, NULL) : NULL;
    if (!absolute)
        cannot_write(path, errno);
    return absolute;
}

bool folder_claim_node(const char *folder, uint64_t run)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    OWNED *path = text_of("%s/" CLAIM "%" PRIx64 "-%" PRIx64, folder, run, tare_hash_text(host));
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd >= 0 && close(fd) == 0;
}

int folder_count_files(const char *folder)
{
    DIR *listing = opendir(folder);
    int count = 0;

    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        count += fnmatch("*" TRACE_SUFFIX, entry->d_name, FNM_PERIOD) == 0;
    if (listing)
        closedir(listing);
    return count;
}
