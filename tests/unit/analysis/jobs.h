/* Writes the traces of MPI jobs and OpenMP teams with chosen times, and reads them back as edges or
 * as a report.
 *
 * Ownership: test_process_close ends a process. What is read back lasts until the next call.
 * Threads: one only, since those results are static. */
#pragma once

#include "analysis/pass.h"
#include "analysis/report/report.h"
#include "support/test.h"
#include "support/traces.h"

struct test_process *open_rank(int rank, int ranks, uint64_t clock_domain);

/* Each is one blocking call on communicator 1. */
void put_send(struct test_process *process, uint64_t begin, uint64_t end, int peer, int tag,
              uint64_t bytes, unsigned flags);
void put_receive(struct test_process *process, uint64_t begin, uint64_t end, int peer, int tag);
void put_receive_on(struct test_process *process, unsigned thread, uint64_t begin, uint64_t end,
                    int peer, int tag);
void put_barrier(struct test_process *process, uint64_t begin, uint64_t end, uint32_t sequence);
/* From all ranks to all. */
void put_collective(struct test_process *process, uint64_t begin, uint64_t end, uint32_t sequence,
                    const char *name, unsigned operation);

#define PUT_RECORD(process, thread, time, type, flags, ...)                                        \
    tare_stream_put(test_stream(process, thread), time, type, flags, &(__VA_ARGS__),               \
                    sizeof(__VA_ARGS__))

/* One member's part in a team of two: thread 0 forks at `fork`, and all leave the barrier at
 * `join`. */
void put_member(struct test_process *process, unsigned thread, uint64_t team, uint64_t fork,
                uint64_t begin, const char *work, uint64_t arrival, uint64_t join);

/* The edges of MPI on aligned clocks, until the next call. */
struct job {
    struct trace *trace;
    struct clocks clocks;
    ARRAY(struct edge) edges;
    size_t readings;
};

const struct job *read_job(const char *folder);

/* The report on a folder, until the next call. */
const char *report_text(const char *folder, unsigned views, enum table_format format);

/* The CSV of the causes in "trace", without its heading, and each row up to its critical time. */
const char *causes_text(void);

#define expect_part(text, part)                                                                    \
    ({                                                                                             \
        const char *whole_ = (text);                                                               \
        ck_assert_msg(strstr(whole_, part), "no '%s' in: %.1500s", part, whole_);                  \
    })
