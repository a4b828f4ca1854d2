/* For the paths whose cost the measured program pays. */
#pragma once

#define HOT static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
