/* How the processes of a parallel analysis reach each other. Each family of MPI has a plugin with
 * one of these, so that `tare` itself needs no MPI. MPI ends the job if a transfer fails.
 *
 * Ownership: the caller owns all buffers. The struct is the plugin's, which is never unloaded.
 * Threads: only the one that has called `start`. */
#pragma once

#include <stdint.h>

/* A change to this struct needs a new name for it, so that no other build's plugin is used. */
#define TRANSPORT_SYMBOL "tare_transport"

struct transport {
    void (*start)(uint32_t *own, uint32_t *count);

    /* Each process gives each other `words` of 8 bytes, in the order of their numbers. */
    void (*all_to_all)(const void *sent, void *received, int words);

    /* The same, with a number of words and a first word for each. */
    void (*all_to_all_varying)(const void *sent, const int *sent_words, const int *sent_starts,
                               void *received, const int *received_words,
                               const int *received_starts);

    /* The same, where each process gives all the same words. */
    void (*all_gather)(const void *sent, int words, void *received, const int *received_words,
                       const int *received_starts);
    void (*finish)(void);
};
