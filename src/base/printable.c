#include "base/printable.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    DELETE = 0x7f,
    FIRST_SURROGATE = 0xd800,
    LAST_SURROGATE = 0xdfff,
    LAST_CODE_POINT = 0x10ffff,
};

/* The bytes of the UTF-8 sequence that starts with this one, or 0 if none does. */
static size_t sequence_length(unsigned char first)
{
    if (first < 0x80)
        return 1;
    if (first < 0xc0)
        return 0;
    if (first < 0xe0)
        return 2;
    if (first < 0xf0)
        return 3;
    return first < 0xf8 ? 4 : 0;
}

size_t tare_printable_length(const char *text)
{
    /* By length. Anything less is a control character, or has a shorter form. */
    static const uint32_t least[] = {0, ' ', 0xa0, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = sequence_length(*bytes);

    if (length == 0)
        return 0;
    if (length == 1)
        return *bytes >= least[1] && *bytes != DELETE ? 1 : 0;
    uint32_t code = *bytes & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= FIRST_SURROGATE && code <= LAST_SURROGATE;
    return code >= least[length] && code <= LAST_CODE_POINT && !is_surrogate ? length : 0;
}

void tare_make_printable(char *text)
{
    while (*text) {
        size_t length = tare_printable_length(text);
        if (length)
            text += length;
        else
            *text++ = '?';
    }
}
