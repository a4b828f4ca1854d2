#include "runs.h"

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
static volatile sig_atomic_t is_interrupted;
static volatile sig_atomic_t running; /* the pid of the current child, or 0 */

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

static const char *trace_folder(const struct calibration_runs *runs)
{
    return runs->folder ? runs->folder : runs->scratch;
}

/* Probes that are compiled in would keep totals, so TARE_KINDS turns them off. It must name a kind;
 * that of pthreads needs an adapter, which a bare run does not load. */
static int run_bare(const struct calibration_runs *runs)
{
    struct child child;

    unsetenv("TARE_TRACE");
    setenv("TARE_KINDS", "pthreads", 1);
    if (child_prepare(&child, runs->command))
        return 1;
    child_release(&child);
    child_wait(&child, NO_DEADLINE);
    runs->latest->bare = (double)(child.ended - child.released);
    return child_status(&child);
}

static int run_traced(const struct calibration_runs *runs)
{
    ARRAY(char *) line = {0};
    uint64_t ns;

    *PUSH(&line) = "tare calibrate";
    EACH (option, &runs->options)
        *PUSH(&line) = *option;
    if (runs->pairs)
        *PUSH(&line) = "--force";
    *PUSH(&line) = "--output";
    *PUSH(&line) = (char *)trace_folder(runs);
    *PUSH(&line) = "--";
    for (char **word = runs->command; *word; word++)
        *PUSH(&line) = *word;
    *PUSH(&line) = NULL;
    optind = 0;
    int status = record_timed((int)line.count - 1, line.items, !runs->folder, &ns);
    runs->latest->traced =
        (struct estimate){.traced = (double)ns, .compensated = NAN, .low = NAN, .high = NAN};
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
static int estimate_whole_run(struct trace *trace, struct estimate *whole)
{
    struct estimate part;
    struct compensation_outcome outcome;
    int error = compensate_trace(trace, NULL, false, &outcome, &part);

    if (error)
        return error;
    double outside = whole->traced - part.traced;
    if (outside < 0) {
        tare_log("a traced process has outlived the command; let the command wait for it");
        return -EINVAL;
    }
    whole->compensated = part.compensated + outside;
    whole->low = part.low + outside;
    whole->high = part.high + outside;
    whole->caveats = part.caveats;
    return 0;
}

static int compensate(const struct calibration_runs *runs)
{
    struct trace *trace = NULL;
    int error = logged(trace_open(trace_folder(runs), &trace));

    if (!error && has_events(trace))
        error = estimate_whole_run(trace, &runs->latest->traced);
    trace_close(trace);
    return error != 0;
}

/* By itself, tare_log writes nothing once standard error has been replaced. */
static void log_to_messages(const char *line, size_t length)
{
    fwrite(line, 1, length, stderr);
}

static void redirect(const struct calibration_runs *runs)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (runs->input_start < 0)
        dup2(null, STDIN_FILENO);
    else
        lseek(STDIN_FILENO, runs->input_start, SEEK_SET);
    dup2(null, STDOUT_FILENO);
    dup2(runs->messages, STDERR_FILENO);
    redirect_logs(log_to_messages);
}

static void show_messages(const struct calibration_runs *runs)
{
    char text[BUFSIZ];

    lseek(runs->messages, 0, SEEK_SET);
    for (ssize_t size; (size = read(runs->messages, text, sizeof text)) > 0;)
        fwrite(text, 1, size, stderr);
}

/* `work` returns an exit status, and `what` names it in messages. */
static int run_in_child(const struct calibration_runs *runs,
                        int (*work)(const struct calibration_runs *), const char *what)
{
    int status;

    lseek(runs->messages, 0, SEEK_SET);
    if (is_interrupted)
        return -EINTR;
    running = ftruncate(runs->messages, 0) == 0 ? fork() : -1;
    if (running < 0) {
        tare_log("cannot start %s: %s", what, tare_error_text(errno));
        return -ECHILD;
    }
    if (running == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        handle_signals(SIG_DFL);
        redirect(runs);
        _exit(work(runs));
    }
    TEMP_FAILURE_RETRY(waitpid(running, &status, 0));
    running = 0;
    if (is_interrupted)
        return -EINTR;
    if (status == 0)
        return 0;
    show_messages(runs);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_USAGE && !runs->latest->traced.traced)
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
int runs_take_pair(struct calibration_runs *runs, struct timed_pair *pair)
{
    int error = 0;

    for (size_t i = runs->pairs; !error && i < runs->pairs + 2; i++) {
        if (i % 2 == 0)
            error = run_in_child(runs, run_traced, "the traced run");
        else
            error = run_in_child(runs, run_bare, "the bare run");
    }
    if (!error)
        error = run_in_child(runs, compensate, "the compensation");
    runs->pairs++;
    *pair = *runs->latest;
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
int runs_open(struct calibration_runs *runs)
{
    static char scratch[] = "tare-calibration-XXXXXX";

    runs->input_start = find_input_start();
    runs->latest =
        mmap(NULL, sizeof *runs->latest, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    runs->messages = memfd_create("messages", MFD_CLOEXEC);
    if (runs->latest == MAP_FAILED || runs->messages < 0)
        out_of_memory();
    signal(SIGCHLD, SIG_DFL);
    handle_signals(interrupt);
    if (runs->folder)
        return 0;
    runs->scratch = mkdtemp(scratch);
    if (!runs->scratch) {
        tare_log("cannot keep a trace in this folder: %s; name another with -o",
                 tare_error_text(errno));
        return -EIO;
    }
    return 0;
}

void runs_close(struct calibration_runs *runs)
{
    if (runs->scratch)
        remove_tree(runs->scratch);
    close(runs->messages);
    munmap(runs->latest, sizeof *runs->latest);
}
