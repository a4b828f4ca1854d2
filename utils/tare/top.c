/* `tare top`: the screen and the keys. The figures come from analysis/live.h. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "analysis/live.h"
#include "analysis/pass.h"
#include "base/clock.h"
#include "command.h"

/* The terminal's alternate screen, with no cursor and no wrapping of lines; and back. */
#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define CLEAR_SCREEN "\033[H\033[J"

static volatile sig_atomic_t interrupted;
static struct termios saved_terminal;
static bool has_keys;

static void interrupt(int number)
{
    interrupted = number;
}

static void restore_screen(void)
{
    fputs(LEAVE_SCREEN, stdout);
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &saved_terminal);
}

static void take_screen(void)
{
    has_keys = tcgetattr(STDIN_FILENO, &saved_terminal) == 0;
    struct termios raw = saved_terminal;
    raw.c_lflag &= ~(ICANON | ECHO);
    raw.c_cc[VSUSP] = _POSIX_VDISABLE;
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    fputs(ENTER_SCREEN, stdout);
}

static void draw(const struct live *live, bool on_screen)
{
    enum {
        HEADINGS = 8,
        PLAIN_ROWS = 20
    };
    struct table_writer writer = {.out = stdout, .tables = 1};
    struct winsize size = {0};

    if (on_screen) {
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
        fputs(CLEAR_SCREEN, stdout);
    }
    printf("%zu of %zu processes running, %zu threads%s\n", live->running,
           live->trace->processes.count, live->trace->threads.count, on_screen ? "; q quits" : "");
    live_print(live, &writer, size.ws_row > HEADINGS ? size.ws_row - HEADINGS : PLAIN_ROWS);
    fflush(stdout);
}

/* Returns false if the user wants to quit. */
static bool pause_for(uint64_t interval)
{
    struct pollfd keys = {.fd = has_keys ? STDIN_FILENO : -1, .events = POLLIN};
    struct timespec wait = clock_timespec(interval);
    char key = 0;

    if (ppoll(&keys, 1, &wait, NULL) > 0 && read(STDIN_FILENO, &key, 1) != 1)
        return false;
    return !interrupted && key != 'q' && key != 'Q';
}

/* A trace with no process yet may still get one. */
static bool has_ended(const struct live *live)
{
    return live->trace->processes.count && !live->running;
}

/* `frames` is 0 for no limit. */
static int follow(struct live *live, uint64_t interval, uint64_t frames)
{
    bool on_screen = isatty(STDOUT_FILENO);
    int error = live_update(live);

    if (error)
        return error;
    if (on_screen)
        take_screen();
    for (uint64_t frame = 1; !error; frame++) {
        draw(live, on_screen);
        if (frame == frames || has_ended(live))
            break;
        if (!pause_for(interval))
            break;
        error = live_update(live);
    }
    if (on_screen) {
        restore_screen();
        draw(live, false);
    }
    return error;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {VALUED("interval", 'I'), VALUED("frames", 'n'),
                                            LAST_OPTIONS};
    uint64_t interval = SECOND, frames = 0;
    struct live live = {0};

    for (int option; (option = next_option(argc, argv, "I:n:h", options, NULL)) != -1;) {
        if (option == 'I')
            interval = interval_argument(optarg);
        else
            frames = count_argument(optarg);
    }
    if (logged(trace_follow(trace_argument(argc, argv), &live.trace)))
        return 1;
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    signal(SIGQUIT, interrupt);
    int error = follow(&live, interval, frames);
    live_free(&live);
    return error != 0;
}

const struct command top_command = {
    "top", "watch a running program's hottest regions",
    "Usage: tare top [-I INTERVAL] [-n FRAMES] DIR\n"
    "Follows a trace as it grows, until its processes end or q is pressed.\n\n"
    "  -I, --interval INTERVAL  how often to draw; default: 1s\n"
    "  -n, --frames FRAMES      stop after drawing this many times\n",
    run};
