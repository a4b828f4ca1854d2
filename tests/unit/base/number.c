#include "base/number.h"

#include <errno.h>

#include "base/array.h"
#include "support/test.h"

TEST(durations_are_read_as_people_type_them)
{
    const char *spellings[] = {"1500us", "1.5ms", " 1.5 MS\r\n", ".0015s", "1.5", "1500000 ns"};

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        uint64_t ns = 0;
        ck_assert_int_eq(tare_parse_duration(spellings[i], 1000000, &ns), 0);
        ck_assert_uint_eq(ns, 1500000);
    }
}

TEST(what_is_no_duration_is_refused)
{
    const char *spellings[] = {"", "ms", "-1s", "1,5s", "1.2.3s", "5 m s", "5ms x", "nan", "."};
    uint64_t ns;

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        ck_assert_int_eq(tare_parse_duration(spellings[i], 1, &ns), -EINVAL);
    ck_assert_int_eq(tare_parse_duration("99999999999h", 1, &ns), -ERANGE);
}

TEST(sizes_and_counts_are_exact)
{
    uint64_t value;

    ck_assert_int_eq(tare_parse_size("1.5 KiB", &value), 0);
    ck_assert_uint_eq(value, 1536);
    ck_assert_int_eq(tare_parse_count("18446744073709551615", &value), 0);
    ck_assert_uint_eq(value, UINT64_MAX);
    ck_assert_int_eq(tare_parse_count("18446744073709551616", &value), -ERANGE);
    ck_assert_int_eq(tare_parse_count("1.5", &value), -EINVAL);
    ck_assert_int_eq(tare_parse_count("4k", &value), -EINVAL);
}

TEST(figures_keep_three_digits)
{
    struct tare_text texts[] = {tare_format_duration(55), tare_format_duration(999.7),
                                tare_format_duration(-12345678), tare_format_size(3.5 * 1048576)};

    ck_assert_str_eq(texts[0].text, "55 ns");
    ck_assert_str_eq(texts[1].text, "1.00 us");
    ck_assert_str_eq(texts[2].text, "-12.3 ms");
    ck_assert_str_eq(texts[3].text, "3.50 MiB");
}
