#include "base/event_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/printable.h"

enum {
    HASH_DIGITS = 16,
    ESCAPE_LENGTH = 3 /* as in "%2C" */
};

static const char digits[] = "0123456789ABCDEF";

/* PAPI and SDE split names at "::", which a colon at either end would also form. */
static bool needs_escape(const char *text, const char *byte)
{
    if (*byte == ':')
        return byte == text || byte[-1] == ':' || byte[1] == ':' || !byte[1];
    return !tare_printable_length(byte) || strchr(" ,=%", *byte);
}

/* Whether all of the text fitted. */
static bool escape(char *label, size_t size, const char *text)
{
    const char *byte = text;
    size_t length = 0;

    while (*byte) {
        size_t plain = needs_escape(text, byte) ? 0 : tare_printable_length(byte);
        if (length + (plain ? plain : ESCAPE_LENGTH) >= size)
            break;
        if (plain) {
            memcpy(label + length, byte, plain);
            length += plain;
            byte += plain;
        } else {
            unsigned char escaped = *byte++;
            label[length++] = '%';
            label[length++] = digits[escaped / 16];
            label[length++] = digits[escaped % 16];
        }
    }
    label[length] = '\0';
    return !*byte;
}

void tare_event_label(char *label, size_t size, const char *text)
{
    if (escape(label, size, text))
        return;
    escape(label, size - HASH_DIGITS - 1, text);
    label += strlen(label);
    *label++ = '~';
    uint64_t hash = tare_hash_text(text);
    for (int i = 0; i < HASH_DIGITS; i++) {
        *label++ = digits[hash % 16];
        hash /= 16;
    }
    *label = '\0';
}

bool tare_event_unlabel(char *text, const char *label, size_t length)
{
    for (size_t i = 0; i < length; i++, text++) {
        *text = label[i];
        if (label[i] != '%')
            continue;
        if (i + 2 >= length || !isxdigit((unsigned char)label[i + 1]) ||
            !isxdigit((unsigned char)label[i + 2]))
            return false;
        *text = (char)strtol((char[]){label[i + 1], label[i + 2], '\0'}, NULL, 16);
        if (!*text)
            return false;
        i += 2;
    }
    *text = '\0';
    return true;
}
