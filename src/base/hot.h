/* Hints to the compiler, for the code whose cost the measured program pays.
 *
 * Ownership: it allocates nothing.
 * Threads: any; a THREAD_LOCAL variable may be used in a signal handler. */
#pragma once

#define HOT static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define MOSTLY(condition) __builtin_expect(!!(condition), 1)

/* The other models of thread-local storage may call malloc at a thread's first access. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
