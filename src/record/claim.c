#include "record/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/signals.h"
#include "format/code_file.h"
#include "format/format.h"

/* Formats for paths. OWNERS takes the trace's folder, and OWNER a job after that. */
#define ID "%016" PRIx64
#define OWNERS "%s/.tare-run"
#define OWNER OWNERS "/" ID
#define SETTLED "/.settled-"

enum {
    ID_LENGTH = 16,
    ROUNDS_MAX = 1 << 20,
    ATTEMPTS = 100, /* each fails only because another process has succeeded */
    PID_SHIFT = 40  /* puts a pid above the bits in which two readings of the clock differ */
};

/* Static, as the first probe may run on a signal handler's small stack. */
static char scratch[PATH_MAX], target[PATH_MAX];

/* A path that is too long becomes one that every call refuses for that reason. */
__attribute__((format(printf, 2, 3))) static char *format_path(char path[PATH_MAX],
                                                               const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (vsnprintf(path, PATH_MAX, format, arguments) >= PATH_MAX)
        memset(path, '_', NAME_MAX + 1);
    va_end(arguments);
    return path;
}

/* Calls `visit` with each name in a folder, until it returns true. opendir would call malloc. */
static bool any_entry(const char *path, bool (*visit)(int folder, const char *name, void *context),
                      void *context)
{
    static _Alignas(struct dirent64) char entries[32 << 10];
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool found = false;

    if (folder < 0)
        return false;
    while (!found) {
        ssize_t size = getdents64(folder, entries, sizeof entries);
        if (size <= 0)
            break;
        for (ssize_t at = 0; !found && at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            found = visit(folder, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    close(folder);
    return found;
}

static bool is_trace_file(int folder, const char *name, void *context)
{
    const char *suffix = strrchr(name, '.');

    (void)folder;
    (void)context;
    return (*name != '.' && suffix && strcmp(suffix, TRACE_SUFFIX) == 0) || is_code_file_name(name);
}

static bool read_owner(int folder, const char *name, void *context)
{
    uint64_t *job = context;

    (void)folder;
    *job = strtoull(name, NULL, 16);
    return *job != 0;
}

/* Each file in an owner's folder is named .KIND-RUN or .KIND-RUN-KEY. */
static uint64_t run_in(const char *name)
{
    const char *dash = strchr(name, '-');

    return dash ? strtoull(dash + 1, NULL, 16) : 0;
}

bool tare_run_follows(uint64_t run, uint64_t first)
{
    return run - first < ROUNDS_MAX;
}

static bool remove_unless_of_job(int folder, const char *name, void *context)
{
    const uint64_t *job = context;

    if (run_in(name) && !tare_run_follows(run_in(name), *job))
        unlinkat(folder, name, 0);
    return false;
}

/* 0 if the folder has none. */
static uint64_t owner_of(const char *folder)
{
    uint64_t job = 0;

    any_entry(format_path(scratch, OWNERS, folder), read_owner, &job);
    return job;
}

/* An owner that has not settled keeps even an empty folder, since it may be about to write. */
static bool is_free(const char *folder, uint64_t owner)
{
    if (owner && access(format_path(scratch, OWNER SETTLED ID, folder, owner, owner), F_OK) != 0)
        return false;
    return !any_entry(folder, is_trace_file, NULL);
}

/* Builds .tare-run under a name of its own, and renames it. That fails if another process was
 * first, since the kernel renames no folder onto one that has an entry. */
static int become_first_owner(const char *folder, uint64_t job)
{
    uint64_t unique = clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << PID_SHIFT;

    if (mkdir(format_path(scratch, OWNERS "." ID, folder, unique), 0777) != 0)
        return errno == EEXIST ? -EAGAIN : -errno;
    int result = mkdir(format_path(target, "%s/" ID, scratch, job), 0777);
    if (result == 0)
        result = rename(scratch, format_path(target, OWNERS, folder));
    if (result == 0)
        return 0;
    int error = errno == ENOTEMPTY || errno == EEXIST ? -EAGAIN : -errno;
    rmdir(format_path(target, "%s/" ID, scratch, job));
    rmdir(scratch);
    return error;
}

static int replace_owner(const char *folder, uint64_t owner, uint64_t job)
{
    if (rename(format_path(scratch, OWNER, folder, owner),
               format_path(target, OWNER, folder, job)) != 0)
        return errno == ENOENT || errno == ESTALE ? -EAGAIN : -errno;
    any_entry(target, remove_unless_of_job, &job);
    return 0;
}

/* Returns 1 if it has made the job the owner, and 0 if the job was that already. */
static int take_folder(const char *folder, uint64_t job, bool by_force)
{
    int error = -EAGAIN;

    for (int attempt = 0; error == -EAGAIN && attempt < ATTEMPTS; attempt++) {
        uint64_t owner = owner_of(folder);
        if (owner == job)
            return 0;
        if (!by_force && !is_free(folder, owner)) {
            /* The trace files may be those of a faster rank, which has just become the owner. */
            if (owner_of(folder) == owner)
                return -EEXIST;
        } else if (owner) {
            error = replace_owner(folder, owner, job);
        } else {
            error = become_first_owner(folder, job);
        }
    }
    return error ? error : 1;
}

int tare_claim_take_by_force(const char *folder, uint64_t job)
{
    return take_folder(folder, job, true);
}

void tare_claim_path(char path[PATH_MAX], const char *folder, struct claimant who, uint32_t round)
{
    format_path(path, OWNER "/.rank-" ID "-" ID, folder, who.job, who.job + round, who.rank);
}

/* A claim's first line is its starter: of processes that append theirs at once, the first wins.
 * Returns the bytes read, which pass the end of that line only if more follows. */
static ssize_t read_starter(int fd, uint64_t *starter)
{
    char start[ID_LENGTH + 3] = "";
    ssize_t size = pread(fd, start, sizeof start - 1, 0);

    if (size > ID_LENGTH)
        *starter = strtoull(start, NULL, 16);
    return size;
}

/* Returns whether the claim is this starter's, and closes `fd`. Where the disk is too full for the
 * first line, the claim is anyone's. */
static bool join_claim(int fd, struct claim *claim, uint64_t starter, bool *has_files)
{
    char line[ID_LENGTH + 2];
    uint64_t first = starter;
    ssize_t size = read_starter(fd, &first);

    claim->is_new = size <= 0;
    if (claim->is_new) {
        tare_write_quietly(fd, line, snprintf(line, sizeof line, ID "\n", starter));
        read_starter(fd, &first);
    }
    *has_files = size > ID_LENGTH + 1;
    close(fd);
    return first == starter;
}

int tare_claim_take(struct claim *claim, const char *folder, struct claimant who, bool replace)
{
    int owned = take_folder(folder, who.job, false);
    bool has_files = false;

    if (owned < 0)
        return owned;
    for (claim->round = 0; claim->round < ROUNDS_MAX; claim->round++) {
        /* A later round begins only on request, or if the earlier one's files have been removed. */
        bool may_begin =
            !claim->round || replace || (has_files && !any_entry(folder, is_trace_file, NULL));
        tare_claim_path(claim->path, folder, who, claim->round);
        int fd = open(claim->path, O_RDWR | O_APPEND | O_CLOEXEC | (may_begin ? O_CREAT : 0), 0666);
        if (fd < 0)
            return may_begin ? -errno : -EALREADY;
        if (join_claim(fd, claim, who.starter, &has_files))
            return 0;
    }
    return -EALREADY;
}

bool tare_claim_is_in(const char *claim, const char *folder)
{
    format_path(scratch, OWNERS "/", folder);
    return strncmp(claim, scratch, strlen(scratch)) == 0;
}

uint64_t tare_claim_run(const char *claim)
{
    return run_in(basename(claim));
}

static int owner_path_length(const char *claim)
{
    return (int)(basename(claim) - claim) - 1;
}

/* False if it exists. */
static bool create(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    if (fd < 0)
        return false;
    return close(fd) == 0;
}

static const char *node_path(const char *claim)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    return format_path(scratch, "%.*s/.counters-" ID "-" ID, owner_path_length(claim), claim,
                       tare_claim_run(claim), tare_hash_text(host));
}

bool tare_claim_node(const char *claim)
{
    return create(node_path(claim));
}

void tare_claim_release(const char *claim, bool node)
{
    if (node)
        unlink(node_path(claim));
    unlink(claim);
}

void tare_claim_settle(const char *claim)
{
    int length = owner_path_length(claim);

    if (length > ID_LENGTH)
        create(format_path(scratch, "%.*s" SETTLED "%.*s", length, claim, ID_LENGTH,
                           claim + length - ID_LENGTH));
}

int tare_claim_add(const char *claim, uint64_t launch, const char *name)
{
    int fd = open(claim, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return -errno;
    format_path(scratch, ID "/%s\n", launch, name);
    int error = tare_write_quietly(fd, scratch, strlen(scratch));
    close(fd);
    tare_claim_settle(claim);
    return error;
}

struct sockaddr_un tare_claim_address(const char *claim)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "tare-" ID, tare_hash_text(claim));
    return address;
}

void claim_complain(const char *claim, int error)
{
    struct sockaddr_un address = tare_claim_address(claim);
    struct complaint complaint = {.error = -error, .pid = getpid()};
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0)
        return;
    strncpy(complaint.program, program_invocation_short_name, sizeof complaint.program - 1);
    sendto(fd, &complaint, sizeof complaint, MSG_NOSIGNAL, (struct sockaddr *)&address,
           sizeof address);
    close(fd);
}
