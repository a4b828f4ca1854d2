#include "base/names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A key is the text's hash and a count that tells texts with one hash apart. If the text is not
 * there, `*clash` is left at the first count that is free. */
static int find_number(const struct tare_names *names, const char *text, uint64_t hash,
                       uint64_t *clash)
{
    const uint64_t *number;

    for (*clash = 0; (number = tare_map_find(&names->numbers, hash, *clash)); ++*clash)
        if (strcmp(names->texts.items[*number], text) == 0)
            return (int)*number;
    return -ENOENT;
}

int tare_names_find(const struct tare_names *names, const char *text)
{
    uint64_t clash;

    return find_number(names, text, tare_hash_text(text), &clash);
}

int tare_names_add(struct tare_names *names, const char *text)
{
    uint64_t clash, hash = tare_hash_text(text);
    int found = find_number(names, text, hash, &clash);

    if (found >= 0)
        return found;
    char **copy = ARRAY_APPEND(&names->texts);
    if (!copy)
        return -ENOMEM;
    *copy = strdup(text);
    uint64_t *number = *copy ? tare_map_add(&names->numbers, hash, clash) : NULL;
    if (!number) {
        free(*copy);
        names->texts.count--;
        return -ENOMEM;
    }
    *number = names->texts.count - 1;
    return (int)*number;
}

void tare_names_free(struct tare_names *names)
{
    for (size_t i = 0; i < names->texts.count; i++)
        free(names->texts.items[i]);
    free(names->texts.items);
    tare_map_free(&names->numbers);
    *names = (struct tare_names){0};
}
