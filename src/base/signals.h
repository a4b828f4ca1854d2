/* Keeps tare's work and the program's signals apart. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stddef.h>

/* Blocks every signal on this thread, and returns the mask for tare_signals_restore. */
sigset_t tare_signals_block(void);
void tare_signals_restore(const sigset_t *mask);

/* What a thread puts aside so that neither a signal, a cancellation nor errno disturbs it. */
struct shelter {
    sigset_t signals;
    int cancel_state, saved_errno;
};

struct shelter shelter_enter(void);
void shelter_leave(const struct shelter *shelter);

/* Writes all of `data`. A closed pipe or a file size limit is an error, not a signal. */
int tare_write_quietly(int fd, const void *data, size_t size);

/* Starts a thread that never receives the program's signals. */
int tare_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
