#include "base/printable.h"

#include <stdbool.h>
#include <stdint.h>

size_t tare_printable_length(const char *text)
{
    /* By length. Anything less is a control character, or has a shorter form. */
    static const uint32_t least[] = {0, ' ', 0xa0, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    if (*bytes < 0x80)
        return *bytes >= least[1] && *bytes != 0x7f;
    if (*bytes < 0xc0 || *bytes >= 0xf8)
        return 0;
    size_t length = *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : 4;
    uint32_t code = *bytes & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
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
