/* `tare ctl`: pauses and resumes running processes through the control word in the header of
 * their files, and later ones through a file of changes that they read at their start. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/live.h"
#include "analysis/output/destination.h"
#include "analysis/pass.h"
#include "base/signals.h"
#include "command.h"
#include "format/reader.h"
#include "record/control.h"

/* Returns a descriptor, or an error if another user owns the file. */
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
    OWNED *inside = text_of("%s/", folder);     /* which follows a link to the folder */
    int folder_fd = open_own(inside, O_RDONLY); /* only to check its owner */

    if (folder_fd < 0)
        return folder_fd;
    close(folder_fd);
    int fd = open_own(path, O_WRONLY | O_CREAT | O_APPEND);
    if (fd < 0)
        return fd;
    int error = tare_write_quietly(fd, &change, sizeof change);
    close(fd);
    return error ? cannot_write(path, error) : 0;
}

static bool switch_all(const struct trace *trace, struct control_change change)
{
    bool is_any_running = false, has_switched_all = true;

    EACH (process, &trace->processes) {
        if (!live_is_running(process))
            continue;
        is_any_running = true;
        if (!(process->header.flags & FILE_SAMPLER) && switch_process(process, change) != 0)
            has_switched_all = false;
    }
    if (trace->processes.count && !is_any_running)
        tare_log("every process of this trace has ended");
    return has_switched_all;
}

static const char *state_of(const struct trace_process *process)
{
    if (!trace_is_unfinished(process))
        return "ended";
    if (!live_is_running(process))
        return "killed";
    if (process->header.control & CONTROL_PAUSED)
        return "paused";
    if (process->header.control & CONTROL_KINDS)
        return "recording some kinds";
    return "recording";
}

static int show_states(const char *folder)
{
    struct trace *trace;

    if (logged(trace_follow(folder, &trace)))
        return 1;
    EACH (process, &trace->processes)
        if (!(process->header.flags & FILE_SAMPLER))
            printf("%s: %s\n", basename(process->path), state_of(process));
    trace_close(trace);
    return 0;
}

static int apply_change(const char *folder, struct control_change change)
{
    struct trace *trace;

    /* Stored first, so that a process that starts meanwhile gets it one way or the other. */
    if (store_change(folder, change))
        return 1;
    if (logged(trace_follow(folder, &trace)))
        return 1;
    bool has_switched_all = switch_all(trace, change);
    trace_close(trace);
    return has_switched_all ? 0 : 1;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {LAST_OPTIONS};
    uint64_t switches = CONTROL_PAUSED;

    next_option(argc, argv, "h", options, NULL);
    if (argc - optind < 2 || argc - optind > 3 || !*argv[optind])
        misused("give a trace's folder, and pause, resume or status");
    const char *folder = argv[optind], *verb = argv[optind + 1], *kinds = argv[optind + 2];
    bool pause = strcasecmp(verb, "pause") == 0, status = strcasecmp(verb, "status") == 0;
    if (!pause && !status && strcasecmp(verb, "resume") != 0)
        misused("'%s' is not pause, resume or status", verb);
    if (kinds && tare_parse_kinds(kinds, &switches) != 0)
        misused("'%s' is not " TARE_KINDS_WANTED, kinds);
    if (status)
        return show_states(folder);
    if (pause)
        return apply_change(folder, (struct control_change){.off = switches});
    return apply_change(folder, (struct control_change){.on = switches});
}

const struct command ctl_command = {
    "ctl", "pause and resume a recording",
    "Usage: tare ctl DIR pause|resume [KINDS]\n"
    "       tare ctl DIR status\n"
    "Pauses or resumes the processes that record into DIR, and those that start later.\n\n"
    "  KINDS  only these kinds of regions: user, functions, omp, omp-parallel, omp-work,\n"
    "         omp-sync, omp-tasks, mpi, pthreads\n",
    run};
