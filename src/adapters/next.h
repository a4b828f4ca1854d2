/* Finds the functions that the program would have called without this adapter: libc's, or those of
 * a sanitizer or another tool. An allocator calls them before any constructor, so dlsym cannot be
 * used.
 *
 * Ownership: it allocates nothing.
 * Threads: it takes no lock, so any thread and any signal handler may call it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/hot.h"

#define EXPORTED __attribute__((visibility("default")))

/* The next definition of `function`. Each use of the macro looks it up once, and keeps it. */
#define NEXT(function)                                                                             \
    __extension__({                                                                                \
        static void *_Atomic next_;                                                                \
        void *known_ = atomic_load_explicit(&next_, memory_order_relaxed);                         \
        (__typeof__(function) *)(MOSTLY(known_) ? known_ : next_find(&next_, #function));          \
    })

/* Stores the function in `next`, and returns it. Where no library has it, it is one that returns
 * ENOSYS. */
__attribute__((cold)) void *next_find(void *_Atomic *next, const char *name);

/* Whether no other tool lies between this adapter and libc's functions that take a lock. */
bool next_locks_are_libcs(void);
