/* The functions that the program would have called without this adapter: libc's, or those of a
 * sanitizer or another tool. An allocator calls them before any constructor, so finding them takes
 * no lock and no memory. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/hot.h"

#define EXPORTED __attribute__((visibility("default")))

/* Each use keeps its own copy. */
#define NEXT(function)                                                                             \
    __extension__({                                                                                \
        static void *_Atomic next_;                                                                \
        void *known_ = atomic_load_explicit(&next_, memory_order_relaxed);                         \
        (__typeof__(function) *)(MOSTLY(known_) ? known_ : next_find(&next_, #function));          \
    })

/* Stores it, and returns it. Where no library has it, it is one that returns ENOSYS. */
__attribute__((cold)) void *next_find(void *_Atomic *next, const char *name);

/* Whether no other tool lies between this adapter and libc's functions that take a lock. */
bool next_locks_are_libcs(void);
