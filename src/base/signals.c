#include "base/signals.h"

#include <errno.h>
#include <unistd.h>

/* Returns the mask from before. */
static sigset_t block_signals(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static void restore_signals(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

struct saved_interruptions interruptions_block(void)
{
    struct saved_interruptions saved = {.saved_errno = errno, .signals = block_signals()};

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
    return saved;
}

void interruptions_restore(const struct saved_interruptions *saved)
{
    pthread_setcancelstate(saved->cancel_state, NULL);
    restore_signals(&saved->signals);
    errno = saved->saved_errno;
}

static void discard_pending(int signal)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal);
    sigtimedwait(&one, NULL, &(struct timespec){0});
}

/* The signal that comes with this error of a write, or 0. */
static int signal_of(int error)
{
    switch (error) {
    case EPIPE:
        return SIGPIPE;
    case EFBIG:
        return SIGXFSZ;
    default:
        return 0;
    }
}

int tare_write_quietly_at(int fd, const void *data, size_t size, off_t offset)
{
    sigset_t before = block_signals(), pending;
    int error = 0;

    sigpending(&pending);
    for (size_t done = 0; done < size && !error;) {
        const char *rest = (const char *)data + done;
        ssize_t written = offset < 0 ? write(fd, rest, size - done)
                                     : pwrite(fd, rest, size - done, offset + (off_t)done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            error = errno;
    }
    /* One that was pending before is the program's own. */
    int raised = signal_of(error);
    if (raised && !sigismember(&pending, raised))
        discard_pending(raised);
    restore_signals(&before);
    return -error;
}

int tare_write_quietly(int fd, const void *data, size_t size)
{
    return tare_write_quietly_at(fd, data, size, -1);
}

int tare_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t before = block_signals();
    int error = pthread_create(thread, NULL, run, argument);

    restore_signals(&before);
    return -error;
}
