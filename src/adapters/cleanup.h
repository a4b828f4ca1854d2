/* glibc runs the handlers of this list for the frames that a longjmp or a cancellation leaves. They
 * are part of its ABI, but no header declares them any more. */
#pragma once

#include <pthread.h>

void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
