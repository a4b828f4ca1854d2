/* A cursor reads one thread, or merges several cursors that do. */
#pragma once

#include "format/reader/scanner.h"
#include "format/repeats.h"
#include "format/steps.h"

struct open_region {
    int64_t begin;
    uint32_t name;
};

/* The events of a step that are still to be given, in this order. */
struct unread_step {
    uint32_t word;
    uint8_t events, ends; /* `events` counts the ends too */
    bool has_begun;
};

struct thread_cursor {
    struct scanner scanner;
    int64_t time, end;
    uint32_t thread, depth;
    ARRAY(struct open_region) stack;
    struct repeat *repeats;      /* made when first needed */
    struct openmp_member member; /* the latest */
    uint64_t forked;
    struct unread_step step;
    uint8_t closing; /* the event that follows the ends of all open regions, or 0 */
    bool done;
};

void thread_cursor_open(struct thread_cursor *cursor, struct trace *trace, uint32_t thread,
                        size_t read_size);
int thread_cursor_next(struct thread_cursor *cursor, struct trace_event *event);
void thread_cursor_close(struct thread_cursor *cursor);
