#include "turns.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../child.h"
#include "../libraries.h"
#include "../record.h"
#include "analysis/compensate/trace.h"
#include "analysis/output/destination.h"
#include "analysis/pass.h"

static const int ending_signals[] = {ENDING_SIGNALS};
static volatile sig_atomic_t is_interrupted, running;

static void interrupt(int signal)
{
    is_interrupted = true;
    if (running > 0)
        kill(running, signal);
}

/* One that is ignored stays so, for the command too. */
static void handle_signals(sighandler_t handler)
{
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (signal(ending_signals[i], handler) == SIG_IGN)
            signal(ending_signals[i], SIG_IGN);
}

static const char *trace_folder(const struct turns *turns)
{
    return turns->folder ? turns->folder : turns->scratch;
}

/* Probes that are compiled in would keep totals. The one kind that stays on needs an adapter. */
static int run_bare(const struct turns *turns)
{
    struct child child;

    unsetenv("TARE_TRACE");
    setenv("TARE_KINDS", "pthreads", 1);
    if (child_prepare(&child, turns->command))
        return 1;
    child_release(&child);
    child_wait(&child, UINT64_MAX / 2);
    turns->latest->bare = (double)(child.ended - child.released);
    return child_status(&child);
}

static int run_traced(const struct turns *turns)
{
    ARRAY(char *) line = {0};
    uint64_t ns;

    *PUSH(&line) = "tare calibrate";
    EACH (option, &turns->options)
        *PUSH(&line) = *option;
    if (turns->pairs)
        *PUSH(&line) = "--force";
    *PUSH(&line) = "--output";
    *PUSH(&line) = (char *)trace_folder(turns);
    *PUSH(&line) = "--";
    for (char **word = turns->command; *word; word++)
        *PUSH(&line) = *word;
    *PUSH(&line) = NULL;
    optind = 0;
    int status = record_timed((int)line.count - 1, line.items, !turns->folder, &ns);
    turns->latest->traced = (struct estimate){(double)ns, NAN, NAN, NAN, 0};
    free(line.items);
    return status;
}

static bool has_events(const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (!is_sampler(process) && process->thread_count)
            return !is_summary(trace);
    return false;
}

/* What lies outside the trace, such as the loading of the program, keeps its length. */
static int compensate(const struct turns *turns)
{
    struct estimate *whole = &turns->latest->traced, part;
    struct outcome outcome;
    struct trace *trace = NULL;
    int error = logged(trace_open(trace_folder(turns), &trace));

    if (!error && has_events(trace) &&
        !(error = compensate_trace(trace, NULL, false, &outcome, &part))) {
        double outside = whole->traced - part.traced;
        *whole = (struct estimate){whole->traced, part.compensated + outside, part.low + outside,
                                   part.high + outside, part.caveats};
        if ((error = outside < 0))
            tare_log("a traced process has outlived the command; let the command wait for it");
    }
    trace_close(trace);
    return error != 0;
}

/* By itself, the log would not write to another standard error than the first. */
static void log_to_messages(const char *line, size_t length)
{
    fwrite(line, 1, length, stderr);
}

static void redirect(const struct turns *turns)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (turns->input_start < 0)
        dup2(null, STDIN_FILENO);
    else
        lseek(STDIN_FILENO, turns->input_start, SEEK_SET);
    dup2(null, STDOUT_FILENO);
    dup2(turns->messages, STDERR_FILENO);
    redirect_logs(log_to_messages);
}

static void show_messages(const struct turns *turns)
{
    char text[BUFSIZ];

    lseek(turns->messages, 0, SEEK_SET);
    for (ssize_t size; (size = read(turns->messages, text, sizeof text)) > 0;)
        fwrite(text, 1, size, stderr);
}

static int take_turn(const struct turns *turns, int (*work)(const struct turns *), const char *what)
{
    int status;

    lseek(turns->messages, 0, SEEK_SET);
    if (is_interrupted)
        return -EINTR;
    if (ftruncate(turns->messages, 0) != 0 || (running = fork()) < 0) {
        tare_log("cannot start %s: %s", what, tare_error_text(errno));
        return -ECHILD;
    }
    if (running == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        handle_signals(SIG_DFL);
        redirect(turns);
        _exit(work(turns));
    }
    TEMP_FAILURE_RETRY(waitpid(running, &status, 0));
    running = 0;
    if (is_interrupted)
        return -EINTR;
    if (status == 0)
        return 0;
    show_messages(turns);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_USAGE && !turns->latest->traced.traced)
        return -EINVAL;
    if (WIFSIGNALED(status))
        tare_log("%s was ended by a signal: %s", what, strsignal(WTERMSIG(status)));
    else
        tare_log("%s has failed with status %d; run the command alone to see all its output", what,
                 WEXITSTATUS(status));
    return -ECANCELED;
}

/* The order changes, since a run inherits warm caches and awake processors from the one before. A
 * traced one comes first, so that a wrong option shows at once. */
int turns_take_pair(struct turns *turns, struct pair *pair)
{
    int error = 0;

    for (size_t turn = turns->pairs; !error && turn < turns->pairs + 2; turn++)
        error = turn % 2 ? take_turn(turns, run_bare, "the bare run")
                         : take_turn(turns, run_traced, "the traced run");
    error = error ? error : take_turn(turns, compensate, "the compensation");
    turns->pairs++;
    *pair = *turns->latest;
    return error;
}

static off_t find_input_start(void)
{
    struct stat input;

    if (fstat(STDIN_FILENO, &input) != 0)
        return -1;
    if (S_ISFIFO(input.st_mode))
        tare_log("a pipe cannot be read again, so the command gets no input; give it a file");
    return S_ISREG(input.st_mode) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
}

/* The traces go where `tare record` would put them, since the file system is a part of the cost. */
int turns_open(struct turns *turns)
{
    static char scratch[] = "tare-calibration-XXXXXX";

    turns->input_start = find_input_start();
    turns->latest = mmap(NULL, sizeof *turns->latest, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    turns->messages = memfd_create("messages", MFD_CLOEXEC);
    if (turns->latest == MAP_FAILED || turns->messages < 0)
        out_of_memory();
    signal(SIGCHLD, SIG_DFL);
    handle_signals(interrupt);
    if (!turns->folder && !(turns->scratch = mkdtemp(scratch))) {
        tare_log("cannot keep a trace in this folder: %s; name another with -o",
                 tare_error_text(errno));
        return -EIO;
    }
    return 0;
}

void turns_close(struct turns *turns)
{
    if (turns->scratch)
        remove_tree(turns->scratch);
    close(turns->messages);
    munmap(turns->latest, sizeof *turns->latest);
}
