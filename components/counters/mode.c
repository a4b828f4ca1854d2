#include "counters/mode.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/number.h"

#define MS UINT64_C(1000000)

static bool parse_period(const char *text, uint64_t *ns)
{
    *ns = 10 * MS;
    if (!*text)
        return true;
    return strchr(":=", *text) && tare_parse_duration(text + 1, MS, ns) == 0 && *ns >= MS / 10 &&
           *ns <= 3600000 * MS;
}

struct read_mode tare_read_mode(void)
{
    static atomic_flag warned;
    const char *text = secure_getenv("TARE_READ");
    struct read_mode mode = {READ_DIRECT, 0};
    char word[16] = "";
    int rest = 0;

    if (!text || !text[strspn(text, " \t\r\n")])
        return mode;
    bool alone = sscanf(text, " %15[a-zA-Z] %n", word, &rest) == 1 && !text[rest];
    if (strcasecmp(word, "sampled") == 0 && parse_period(text + rest, &mode.period_ns))
        mode.way = READ_SAMPLED;
    else if (alone && strcasecmp(word, "batch") == 0)
        mode.way = READ_BATCH;
    else if ((!alone || strcasecmp(word, "direct") != 0) && !atomic_flag_test_and_set(&warned))
        tare_log("TARE_READ=%s is not direct, batch or sampled[:PERIOD], with a period from 100us "
                 "to 1 hour; counters are read directly",
                 text);
    return mode;
}

bool holding_chosen(void)
{
    static atomic_flag warned;
    const char *text = secure_getenv("TARE_ON_FAILURE");
    char word[16];

    if (!text || sscanf(text, "%15s", word) != 1)
        return false;
    bool hold = strcasecmp(word, "hold") == 0;
    if (!hold && strcasecmp(word, "error") != 0 && !atomic_flag_test_and_set(&warned))
        tare_log("TARE_ON_FAILURE=%s is not error or hold; a failing file gives an error", text);
    return hold;
}
