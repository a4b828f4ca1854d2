#pragma once

#include "base/hot.h"

/* The most loops in any doacross nest that this thread has started. */
extern __attribute__((visibility("hidden"))) THREAD_LOCAL unsigned doacross_loops;
