#include "analysis/output/text.h"

#include <stdio.h>
#include <string.h>
#ifdef HAVE_YAJL
#include <yajl/yajl_gen.h>
#endif

#include "analysis/memory.h"
#include "base/printable.h"

/* The length of the control character at the start, or 0 if those bytes are not UTF-8. It is for
 * bytes that are not printable. */
static size_t control_length(const char *bytes)
{
    if (bytes[0] == '\xc2')
        return (bytes[1] & 0xe0) == 0x80 ? 2 : 0;
    return bytes[0] & 0x80 ? 0 : 1;
}

static char *escape(const char *bytes, bool keep_controls, const char *reserved)
{
    char *text = NEW(char, strlen("\\xff") * strlen(bytes));
    char *end = text;

    while (*bytes) {
        size_t length = tare_printable_length(bytes);
        if (!length && keep_controls)
            length = control_length(bytes);
        if (length && !strchr(reserved, *bytes)) {
            end = mempcpy(end, bytes, length);
            bytes += length;
        } else {
            end += sprintf(end, "\\x%02x", (unsigned char)*bytes++);
        }
    }
    return text;
}

char *text_printable(const char *bytes, const char *reserved)
{
    return escape(bytes, false, reserved);
}

static char *replace(const char *text, char byte, const char *replacement)
{
    char *result = NEW(char, strlen(text) * strlen(replacement)), *end = result;

    for (; *text; text++) {
        if (*text == byte)
            end = stpcpy(end, replacement);
        else
            *end++ = *text;
    }
    return result;
}

#ifdef HAVE_YAJL
char *text_json(const char *bytes)
{
    char *valid = escape(bytes, true, "");
    yajl_gen generator = must(yajl_gen_alloc(NULL));
    const unsigned char *quoted;
    size_t length;

    yajl_gen_string(generator, (unsigned char *)valid, strlen(valid));
    yajl_gen_get_buf(generator, &quoted, &length);
    char *text = replace((const char *)quoted, '<', "\\u003c");
    yajl_gen_free(generator);
    free(valid);
    return text;
}
#endif

char *text_html_json(const char *bytes)
{
    OWNED *printable = text_printable(bytes, "");
    OWNED *slashed = replace(printable, '\\', "\\\\");
    OWNED *inside = replace(slashed, '"', "\\\"");

    return text_of("\"%s\"", inside);
}

char *text_csv(const char *bytes)
{
    char *valid = escape(bytes, true, "");
    char *doubled = replace(valid, '"', "\"\"");
    char first = valid[strspn(valid, " ")];
    bool is_like_formula = first && strchr("=+-@\t\r\n", first);
    const char *quote = strpbrk(valid, "\",;\t\r\n") ? "\"" : "";
    char *text = text_of("%s%s%s%s", quote, is_like_formula ? "'" : "", doubled, quote);

    free(valid);
    free(doubled);
    return text;
}

char *text_joined(const char *const *texts, size_t count, const char *separator)
{
    size_t length = 0;

    for (size_t i = 0; i < count; i++)
        length += strlen(texts[i]) + strlen(separator);
    char *joined = NEW(char, length), *end = joined;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), texts[i]);
    return joined;
}
