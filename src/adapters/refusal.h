/* Recognises a libtare of another build, and tells the user. It refers to no symbol of libtare, so
 * that libtare-mpi, which does not link libtare, can use it too.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it. The first refusal takes the loader's lock and logs. */
#pragma once

#include <stdbool.h>

/* The functions of libtare that every build has, except that release 1.0 lacks the first. */
struct libtare {
    const char *(*build)(void);
    bool (*is_first_rank)(void);
    void (*log)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

/* Whether it is of another build. Only the first such answer is logged. Keeps errno, and waits for
 * no library's constructor. */
__attribute__((visibility("hidden"))) bool libtare_is_refused(struct libtare libtare);
