/* The containers of the analysis: stores, their sorting, steps of time, and tables of lists. */
#include <unistd.h>

#include "analysis/compensate/steps.h"
#include "analysis/lists.h"
#include "analysis/store_sort.h"
#include "jobs.h"

enum {
    THREADS = 3,
    ITEMS = 100000
};

TEST(a_store_gives_back_what_was_written_in_any_order)
{
    static uint64_t model[THREADS][ITEMS];
    struct store *store = store_open(sizeof(uint64_t), 1 << 20, ".");
    uint64_t seed = 1;

    for (uint64_t i = 0; i < ITEMS; i++) {
        uint64_t thread = test_random(&seed, THREADS);
        uint64_t number = i % 50 ? i : test_random(&seed, ITEMS);
        model[thread][number] = seed;
        *(uint64_t *)store_write(store, thread, number) = seed;
    }
    for (uint32_t i = 0; i < THREADS * ITEMS; i++)
        if (*(const uint64_t *)store_read(store, i % THREADS, i / THREADS) !=
            model[i % THREADS][i / THREADS])
            ck_abort_msg("item %u is wrong", i);
    ck_assert_int_eq(store_error(store), 0);
    ck_assert_int_ge(store->fd, 0);
    store_close(store);
}

TEST(a_row_that_is_longer_than_memory_is_sorted_and_equal_keys_keep_their_order)
{
    struct keyed_item {
        int64_t key;
        uint64_t place;
    } previous = {INT64_MIN, 0};
    struct store *store = store_open(sizeof previous, 1, ".");
    uint64_t seed = 1, count = 2 * ITEMS, places = 0;

    for (uint64_t i = 0; i < count; i++) /* a falling stretch and a rising one, both uneven */
        *(struct keyed_item *)store_write(store, 1, i) = (struct keyed_item){
            llabs(ITEMS - (int64_t)i) / 2 - (int64_t)test_random(&seed, 100), i};
    ck_assert_int_eq(store_sort(store, 1, count), 0);
    for (uint64_t i = 0; i < count; i++) {
        struct keyed_item item = *(const struct keyed_item *)store_read(store, 1, i);
        if (item.key < previous.key || (item.key == previous.key && item.place <= previous.place))
            ck_abort_msg("item %lu is out of order", i);
        places += item.place;
        previous = item;
    }
    ck_assert_uint_eq(places, count * (count - 1) / 2);
    store_close(store);
}

TEST(a_store_needs_its_folder_only_when_it_spills)
{
    struct store *store = store_open(sizeof(uint64_t), 1, "missing");

    test_capture_log();
    *(uint64_t *)store_write(store, 0, 1000) = 1;
    ck_assert_int_eq(store_error(store), 0);
    for (uint64_t i = 0; i < ITEMS; i++)
        *(uint64_t *)store_write(store, 0, i) = 1;
    ck_assert_int_eq(store_error(store), -ENOENT);
    ck_assert_int_eq(test_log_lines(), 1);
    store_close(store);
}

TEST(steps_hold_any_gap_and_any_number_of_events)
{
    static const uint64_t times[] = {0, 0, STEP_NS_LIMIT - 1, 2 * STEP_NS_LIMIT - 1,
                                     (UINT64_C(1) << 50) + 1};
    struct store *store = store_open(sizeof(time_step), 1, ".");
    struct steps written = {0}, read = {0};

    for (size_t i = 0; i < COUNT_OF(times); i++)
        steps_add(&written, store, 0, times[i], 1 + 127 * i);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        for (size_t event = 0; event < 1 + 127 * i; event++)
            ck_assert_uint_eq(steps_next(&read, store, 0), times[i]);
    ck_assert_uint_eq(read.count, written.count);
    store_close(store);
}

TEST(lists_are_found_after_any_additions_and_removals)
{
    static bool is_there[500];
    struct lists lists = {0};
    uint64_t seed = 2;

    for (int i = 0; i < ITEMS; i++) {
        uint64_t key = test_random(&seed, COUNT_OF(is_there));
        struct list *list = list_find(&lists, (struct list_key){key % 20, key / 20});
        if ((list ? list->first : NULL) != (is_there[key] ? &is_there[key] : NULL))
            ck_abort_msg("step %d is wrong", i);
        if (list)
            list_remove(&lists, list);
        else
            list_add(&lists, (struct list_key){key % 20, key / 20})->first = &is_there[key];
        is_there[key] = !list;
    }
    free(lists.entries);
}
