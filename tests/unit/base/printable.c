#include "base/printable.h"

#include <locale.h>
#include <wchar.h>

#include "base/event_name.h"
#include "support/test.h"

TEST(printable_text_is_what_the_c_library_decodes_without_its_controls)
{
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    for (uint64_t i = 0, seed = 1; i < 1 << 20; i++) {
        char text[] = {(char)i, (char)(i >> 8), (char)(0x70 + test_random(&seed, 0x60)),
                       (char)(0x70 + test_random(&seed, 0x60)), '\0'};
        wchar_t code = 0;
        size_t length = mbrtowc(&code, text, 4, &(mbstate_t){0});
        if (length > 4 || code < ' ' || (code >= 0x7f && code < 0xa0) || code > 0x10ffff)
            length = 0;
        if (tare_printable_length(text) != length)
            ck_abort_msg("%#x is not %zu bytes long", (unsigned)code, length);
    }
}

TEST(unprintable_bytes_become_question_marks)
{
    char text[] = "\x9b|\xc2\x9b|\xc3\xa9|\033|\xe2\x82";

    tare_make_printable(text);
    ck_assert_str_eq(text, "?|??|\xc3\xa9|?|??");
}

TEST(an_event_label_is_printable_even_when_it_is_cut)
{
    char label[22];

    tare_event_label(label, sizeof label, "\xff\xc2\x9b\xc3\xa9");
    ck_assert_str_eq(label, "%FF%C2%9B\xc3\xa9");
    tare_event_label(label, sizeof label, "abc\xc3\xa9-and-more-than-there-is-room-for");
    ck_assert_mem_eq(label, "abc~", 4);
}
