/* Declares glibc's list of cleanup handlers, which it runs for the frames that a longjmp or a
 * cancellation leaves. The functions are part of its ABI, but none of its headers has them.
 *
 * Ownership: the buffer is the caller's, and must lie in the frame that it guards until it is
 * popped.
 * Threads: each thread has a list of its own. */
#pragma once

#include <pthread.h>

void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
