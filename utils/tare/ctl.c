#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/output/destination.h"
#include "analysis/pass.h"
#include "base/signals.h"
#include "command.h"
#include "format/reader.h"
#include "record/control.h"

/* Returns a descriptor, for the owner only. */
static int open_own(const char *path, int flags)
{
    struct stat status;
    int fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644);

    if (fd < 0)
        return cannot_write(path, errno);
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid())
        return fd;
    tare_log("%s belongs to another user; only the owner of a recording can switch it", path);
    close(fd);
    return -EPERM;
}

static int switch_process(const struct trace_process *process, struct control_change change)
{
    if (!(process->header.flags & FILE_MAPPED)) {
        tare_log("%s cannot be switched: it is written without shared mappings", process->path);
        return -ENOTSUP;
    }
    int fd = open_own(process->path, O_RDWR);
    if (fd < 0)
        return fd;
    int error = tare_file_switch(fd, change.off, change.on);
    close(fd);
    return error ? cannot_write(process->path, error) : 0;
}

static int store_change(const char *folder, struct control_change change)
{
    OWNED *path = text_of("%s/" CONTROL_FILE, folder);
    OWNED *inside = text_of("%s/.", folder);
    int fd = open_own(inside, O_RDONLY);

    if (fd < 0 || close(fd) != 0 || (fd = open_own(path, O_WRONLY | O_CREAT | O_APPEND)) < 0)
        return -EPERM;
    int error = tare_write_quietly(fd, &change, sizeof change);
    close(fd);
    return error ? cannot_write(path, error) : 0;
}

static int switch_all(const struct trace *trace, struct control_change change)
{
    size_t programs = 0, running = 0;
    int failures = 0;

    EACH (process, &trace->processes) {
        programs++;
        if (!trace_is_unfinished(process))
            continue;
        running++;
        if (!(process->header.flags & FILE_SAMPLER))
            failures += switch_process(process, change) != 0;
    }
    if (programs && !running)
        tare_log("every process of this trace has ended");
    return failures;
}

static void show(const struct trace *trace)
{
    EACH (process, &trace->processes) {
        uint32_t control = process->header.control;
        if (!(process->header.flags & FILE_SAMPLER))
            printf("%s: %s\n", basename(process->path),
                   !trace_is_unfinished(process) ? "ended"
                   : control & CONTROL_PAUSED    ? "paused"
                   : control & CONTROL_KINDS     ? "recording some kinds"
                                                 : "recording");
    }
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {LAST_OPTIONS};
    uint64_t switches = CONTROL_PAUSED;
    struct trace *trace;

    next_option(argc, argv, "h", options, NULL);
    if (argc - optind < 2 || argc - optind > 3 || !*argv[optind])
        misused("give a trace's folder, and pause, resume or status");
    const char *folder = argv[optind], *verb = argv[optind + 1], *kinds = argv[optind + 2];
    bool pause = strcasecmp(verb, "pause") == 0, status = strcasecmp(verb, "status") == 0;
    if (!pause && !status && strcasecmp(verb, "resume") != 0)
        misused("'%s' is not pause, resume or status", verb);
    if (kinds && tare_parse_kinds(kinds, &switches) != 0)
        misused("'%s' is not " TARE_KINDS_WANTED, kinds);

    /* Stored first, so that a process that starts meanwhile gets it one way or the other. */
    struct control_change change = {pause ? switches : 0, pause ? 0 : switches};
    if ((!status && store_change(folder, change)) || logged(trace_follow(folder, &trace)))
        return 1;
    int failures = status ? 0 : switch_all(trace, change);
    if (status)
        show(trace);
    trace_close(trace);
    return failures != 0;
}

const struct command ctl_command = {
    "ctl", "pause and resume a recording",
    "Usage: tare ctl DIR pause|resume [KINDS]\n"
    "       tare ctl DIR status\n"
    "Pauses or resumes the processes that record into DIR, and those that start later.\n\n"
    "  KINDS  only these kinds of regions: user, functions, omp, omp-parallel, omp-work,\n"
    "         omp-sync, omp-tasks, mpi, pthreads\n",
    run};
