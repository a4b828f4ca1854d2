/* For the paths whose cost the measured program pays. */
#pragma once

#define HOT static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define MOSTLY(condition) __builtin_expect(!!(condition), 1)

/* The other models may call malloc at a thread's first access. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
