/* Writes traces with chosen events and times, at 1 ns a tick, for tests of what reads them. It
 * aborts on any failure.
 *
 * Ownership: test_process_close frees a process, with its file and its streams. */
#pragma once

#include "format/writer.h"

struct test_process;

/* Makes the folder. What `header` leaves 0 gets a default: a new pid, the host "node", no rank
 * unless `ranks` is set, a second anchor that makes a tick 1 ns, and a start at time 0. */
struct test_process *test_process_open(const char *folder, struct trace_header header);

/* An `end` of 0 leaves the file as a killed process does. */
void test_process_close(struct test_process *process, uint64_t end);

/* A name's id. It is defined at its first use: by test_name and test_events, as KIND_USER. */
uint32_t test_define(struct test_process *process, const char *name, enum trace_kind kind,
                     unsigned flags, const char *unit);
uint32_t test_name(struct test_process *process, const char *name);

/* For the writer's own functions. Thread n has the tid 100 + n, and starts at the first anchor. */
struct tare_file *test_file(struct test_process *process);
struct tare_stream *test_stream(struct test_process *process, unsigned thread);

/* Appends events, each a time and a verb, as in "10 begin a; 15 mark m; 20 end":
 *
 *   begin NAME           end [FLAGS]         span-begin NAME ID       span-end NAME ID
 *   mark NAME            value NAME NUMBER   sample NAME NUMBER [STATUS]
 *   stall TICKS          paused              cost REGION RECORD [CLOCK], in milliticks
 *   thread NAME          exit                drop COUNT (a gap from the last event until now) */
void test_events(struct test_process *process, unsigned thread, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void test_tally(struct test_process *process, unsigned thread, const char *name, uint64_t calls,
                uint64_t total, uint64_t self);
