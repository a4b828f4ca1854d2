/* Writes a trace with chosen times into the folder "trace", and estimates its run.
 *
 * Ownership: closing the process frees it; each test runs in a process and a folder of its own.
 * Threads: one, since the current process is a global. */
#pragma once

#include "analysis/compensate/trace.h"
#include "jobs.h"

enum {
    END = 100000
};

/* The one that was opened last. */
extern struct test_process *current_process;

void open_process(void);
void begin_region(unsigned thread, uint64_t time, const char *name, enum trace_kind kind);

struct estimate estimate_trace(void);

/* The process ends at END. */
struct estimate close_and_estimate(void);

#define expect_gain(ns) ck_assert_double_eq_tol(END - close_and_estimate().compensated, ns, 0.01)
