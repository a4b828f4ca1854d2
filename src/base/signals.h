/* Keeps tare's work and the program's signals apart. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/types.h>

/* Blocks every signal on this thread, and returns the mask for tare_signals_restore. */
sigset_t tare_signals_block(void);
void tare_signals_restore(const sigset_t *mask);

/* What a thread puts aside so that neither a signal, a cancellation nor errno disturbs it. */
struct saved_interruptions {
    sigset_t signals;
    int cancel_state, saved_errno;
};

struct saved_interruptions interruptions_block(void);
void interruptions_restore(const struct saved_interruptions *saved);

/* Writes all of `data`, and raises no signal: a closed pipe or a file size limit is an error, and
 * a terminal does not stop a job in the background. A negative `offset` is the present one. */
int tare_write_quietly(int fd, const void *data, size_t size);
int tare_write_quietly_at(int fd, const void *data, size_t size, off_t offset);

/* Starts a thread that never receives the program's signals. */
int tare_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
