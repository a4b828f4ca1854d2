#include "analysis/output/text.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#ifdef HAVE_YAJL
#include <yajl/yajl_gen.h>
#endif

#include "analysis/memory.h"

static char *escape(const char *bytes, bool keep_controls, const char *reserved)
{
    static locale_t utf8;
    size_t left = strlen(bytes);
    char *text = NEW(char, 4 * left), *end = text;

    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    for (size_t length; left; bytes += length, left -= length) {
        wchar_t code = 0;
        length = mbrtowc(&code, bytes, left, &(mbstate_t){0});
        bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
        if (length > left || code > 0x10ffff || (control && !keep_controls) ||
            strchr(reserved, *bytes)) {
            end += sprintf(end, "\\x%02x", (unsigned char)*bytes);
            length = 1;
        } else {
            end = mempcpy(end, bytes, length);
        }
    }
    uselocale(previous);
    return text;
}

char *text_printable(const char *bytes, const char *reserved)
{
    return escape(bytes, false, reserved);
}

static char *replace(const char *text, char byte, const char *replacement)
{
    char *result = NEW(char, strlen(text) * strlen(replacement)), *end = result;

    for (; *text; text++)
        end = *text == byte ? stpcpy(end, replacement) : mempcpy(end, text, 1);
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

char *text_csv(const char *bytes)
{
    char *valid = escape(bytes, true, "");
    char *doubled = replace(valid, '"', "\"\"");
    char first = valid[strspn(valid, " ")];
    const char *quote = strpbrk(valid, "\",;\t\r\n") ? "\"" : "";
    char *text =
        text_of("%s%s%s%s", quote, first && strchr("=+-@\t\r\n", first) ? "'" : "", doubled, quote);

    free(valid);
    free(doubled);
    return text;
}
