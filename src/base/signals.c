#include "base/signals.h"

#include <errno.h>
#include <unistd.h>

sigset_t tare_signals_block(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void tare_signals_restore(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

struct saved_interruptions interruptions_block(void)
{
    struct saved_interruptions saved = {.saved_errno = errno, .signals = tare_signals_block()};

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
    return saved;
}

void interruptions_restore(const struct saved_interruptions *saved)
{
    pthread_setcancelstate(saved->cancel_state, NULL);
    tare_signals_restore(&saved->signals);
    errno = saved->saved_errno;
}

static void discard_pending(int signal)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal);
    sigtimedwait(&one, NULL, &(struct timespec){0});
}

int tare_write_quietly_at(int fd, const void *data, size_t size, off_t offset)
{
    sigset_t before = tare_signals_block(), pending;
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
    int raised = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
    if (raised && !sigismember(&pending, raised))
        discard_pending(raised);
    tare_signals_restore(&before);
    return -error;
}

int tare_write_quietly(int fd, const void *data, size_t size)
{
    return tare_write_quietly_at(fd, data, size, -1);
}

int tare_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t before = tare_signals_block();
    int error = pthread_create(thread, NULL, run, argument);

    tare_signals_restore(&before);
    return -error;
}
