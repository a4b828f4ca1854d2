#include "timing/overlap.h"

#include "format/stream.h"
#include "support/test.h"

/* A chunk in which each gap has 100 ticks of work, and then a probe of 60 while fenced. */
static bool observe(struct overlap *overlap, uint32_t free_probe, uint32_t later_name)
{
    static struct {
        struct trace_chunk head;
        uint32_t words[1000];
    } chunk;
    struct tare_stream stream = {.chunk.memory = &chunk.head, .cursor = chunk.words + 1000};

    for (int i = 0; i < 1000; i++) {
        uint32_t gap = 100 + (i < OVERLAP_BURST ? 60 : free_probe);
        uint32_t name = i < OVERLAP_BURST ? 1 : later_name;
        chunk.words[i] = (i % 2 ? WORD_END : stream_begin_word(name)) | gap;
        stream.last += gap;
    }
    overlap->burst_end = chunk.words + OVERLAP_BURST;
    return overlap_observe(overlap, &stream);
}

TEST(a_probe_costs_the_median_of_what_it_added_to_equal_work)
{
    struct overlap overlap = {.cost.region_milliticks = 40000, .fenced_milliticks = 60000};

    ck_assert(observe(&overlap, 10, 1) && observe(&overlap, 500, 1));
    ck_assert_int_eq(overlap_least(&overlap), 40000);
    observe(&overlap, 1, 2); /* other events say nothing */
    observe(&overlap, 12, 1);
    ck_assert_int_eq(overlap_least(&overlap), 12000);
    ck_assert(!observe(&overlap, 5000, 1));
}
