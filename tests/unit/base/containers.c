#include <errno.h>
#include <stdio.h>

#include "base/names.h"
#include "support/test.h"

TEST(a_map_agrees_with_an_array)
{
    struct tare_map map = {0};
    uint64_t model[40][5] = {0}, seed = 1;

    for (uint64_t step = 1; step < 20000; step++) {
        uint64_t a = test_random(&seed, 40), b = test_random(&seed, 5);
        uint64_t *found = tare_map_find(&map, a, b);
        ck_assert_uint_eq(found ? *found : 0, model[a][b]);
        model[a][b] = test_random(&seed, 2) * step;
        if (model[a][b])
            *tare_map_add(&map, a, b) = step;
        else
            tare_map_remove(&map, a, b);
    }
    tare_map_free(&map);
}

TEST(names_keep_their_numbers)
{
    struct tare_names names = {0};
    char text[16];

    for (int i = 0; i < 2000; i++) {
        snprintf(text, sizeof text, "n%d", i % 1000);
        ck_assert_int_eq(tare_names_add(&names, text), i % 1000);
    }
    ck_assert_str_eq(names.texts.items[999], "n999");
    ck_assert_int_eq(tare_names_find(&names, "n1000"), -ENOENT);
    tare_names_free(&names);
}
