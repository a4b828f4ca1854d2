#include "adapters/kokkos/labels.h"

#include <stdio.h>
#include <string.h>

#include "adapters/hash.h"
#include "symbols/demangle.h"
#include "timing/sites.h"

#define TYPE_NAME_SYMBOL "_ZTS"
#define TYPE_NAME_TEXT "typeinfo name for "

enum {
    TYPE_NAME_LENGTH_MIN = 4
};

/* It starts a label's hash, since one label has another region in each use. */
enum label_use {
    USE_LABEL = 1,
    USE_KERNEL,
    USE_LAUNCH,
    USE_COPY
};

HOT uint64_t mix(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * HASH_MULTIPLIER;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A label comes in a new string at each call, and is often long, so this takes it by words. */
HOT uint64_t hash_text(uint64_t hash, const char *text)
{
    size_t length = strlen(text);
    const char *end = text + length;
    uint64_t word = 0;

    hash = mix(mix(hash, 0), length);
    if (length < sizeof word) {
        for (; text < end; text++)
            word = word << 8 | (unsigned char)*text;
        return mix(hash, word);
    }
    for (; text < end - sizeof word; text += sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = mix(hash, word);
    }
    memcpy(&word, end - sizeof word, sizeof word);
    return mix(hash, word);
}

HOT tare_region_t region_of_hash(uint64_t hash, site_maker *make, const void *context)
{
    return site_find(site_key(SITE_TEXT, site_address(hash)), make, context).region;
}

static struct site make_label(uint64_t key, const void *label)
{
    (void)key;
    return (struct site){.region = tare_region(label)};
}

tare_region_t region_of_label(const char *label)
{
    return region_of_hash(hash_text(USE_LABEL, label), make_label, label);
}

/* Returns the name of the type, which lies in `type`, or NULL if the text names none. A kernel with
 * no label has the mangled name of its functor. Many short words are such names too: "f" is float,
 * and "1D" a class. */
static const char *demangle_type(char type[TRACE_TEXT_MAX + 1], const char *text, size_t length)
{
    char symbol[TRACE_TEXT_MAX + 1];

    if (length < TYPE_NAME_LENGTH_MIN || !strchr("NZ123456789", *text))
        return NULL;
    snprintf(symbol, sizeof symbol, TYPE_NAME_SYMBOL "%.*s", (int)length, text);
    tare_demangle(type, symbol);
    return strstr(type, TYPE_NAME_TEXT) == type ? type + strlen(TYPE_NAME_TEXT) : NULL;
}

/* The name of its tag may follow that of the functor, after a slash. */
static struct site make_kernel_with(const char *label, const char *suffix)
{
    char functor_space[TRACE_TEXT_MAX + 1], tag_space[TRACE_TEXT_MAX + 1], name[TRACE_TEXT_MAX + 1];
    const char *slash = strchrnul(label, '/');
    const char *functor = demangle_type(functor_space, label, slash - label);
    const char *tag = *slash ? demangle_type(tag_space, slash + 1, strlen(slash + 1)) : NULL;

    if (functor && tag)
        snprintf(name, sizeof name, "%s/%s%s", functor, tag, suffix);
    else if (functor)
        snprintf(name, sizeof name, "%s%s%s", functor, slash, suffix);
    else
        snprintf(name, sizeof name, "%s%s", label, suffix);
    return make_label(0, name);
}

static struct site make_kernel(uint64_t key, const void *label)
{
    (void)key;
    return make_kernel_with(label, "");
}

static struct site make_launch(uint64_t key, const void *label)
{
    (void)key;
    return make_kernel_with(label, " (launch)");
}

tare_region_t region_of_kernel(const char *label, bool is_launch)
{
    enum label_use use = is_launch ? USE_LAUNCH : USE_KERNEL;
    site_maker *make = is_launch ? make_launch : make_kernel;

    return region_of_hash(hash_text(use, label), make, label);
}

static struct site make_copy(uint64_t key, const void *context)
{
    const char *const *labels = context;
    char name[TRACE_TEXT_MAX + 1];

    snprintf(name, sizeof name, "deep_copy(%s, %s)", labels[0], labels[1]);
    return make_label(key, name);
}

tare_region_t region_of_copy(const char *to, const char *from)
{
    const char *labels[] = {to, from};

    return region_of_hash(hash_text(hash_text(USE_COPY, to), from), make_copy, labels);
}
