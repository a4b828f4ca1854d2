/* Keeps tare's work and the program's signals apart: no handler runs in the middle of that work,
 * and the work raises no signal.
 *
 * Ownership: it allocates nothing. The caller joins or detaches a thread that it starts.
 * Threads: each call acts on the calling thread. A signal handler may use all but
 * tare_thread_start. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/types.h>

/* The state of a thread before interruptions_block. */
struct saved_interruptions {
    sigset_t signals;
    int cancel_state, saved_errno;
};

/* Between these two, the thread gets no signal and cannot be cancelled. The second also restores
 * errno. */
struct saved_interruptions interruptions_block(void);
void interruptions_restore(const struct saved_interruptions *saved);

/* Writes all of `data`, and raises no signal: a closed pipe or a file size limit is an error, and
 * a terminal does not stop a job in the background. A negative `offset` is the present one. */
int tare_write_quietly(int fd, const void *data, size_t size);
int tare_write_quietly_at(int fd, const void *data, size_t size, off_t offset);

/* Starts a thread that never receives the program's signals. */
int tare_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
