#include "counters/mode.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/number.h"
#include "counters/counter.h"

#define DEFAULT_PERIOD_NS (10 * COUNTER_NS_PER_MS)
#define LEAST_PERIOD_NS (COUNTER_NS_PER_MS / 10)
#define MOST_PERIOD_NS (COUNTER_NS_PER_MS * 1000 * 3600)

/* `text` is what follows "sampled": nothing, or such as ":5ms". */
static bool parse_period(const char *text, uint64_t *ns)
{
    *ns = DEFAULT_PERIOD_NS;
    if (!*text)
        return true;
    if (!strchr(":=", *text) || tare_parse_duration(text + 1, COUNTER_NS_PER_MS, ns) != 0)
        return false;
    return *ns >= LEAST_PERIOD_NS && *ns <= MOST_PERIOD_NS;
}

struct read_mode tare_read_mode(void)
{
    static atomic_flag warned;
    const char *text = secure_getenv("TARE_READ");
    struct read_mode mode = {.way = READ_DIRECT};
    char word[16] = "";
    int rest = 0;

    if (!text || !text[strspn(text, " \t\r\n")])
        return mode;
    bool is_one_word = sscanf(text, " %15[a-zA-Z] %n", word, &rest) == 1 && !text[rest];
    if (is_one_word && strcasecmp(word, "direct") == 0)
        return mode;
    if (is_one_word && strcasecmp(word, "batch") == 0)
        mode.way = READ_BATCH;
    else if (strcasecmp(word, "sampled") == 0 && parse_period(text + rest, &mode.period_ns))
        mode.way = READ_SAMPLED;
    else if (!atomic_flag_test_and_set(&warned))
        tare_log("TARE_READ=%s is not direct, batch or sampled[:PERIOD], with a period from 100us "
                 "to 1 hour; counters are read directly",
                 text);
    return mode;
}

bool user_tolerates_failures(void)
{
    static atomic_flag warned;
    const char *text = secure_getenv("TARE_ON_FAILURE");
    char word[16];

    if (!text || sscanf(text, "%15s", word) != 1)
        return false;
    if (strcasecmp(word, "hold") == 0)
        return true;
    if (strcasecmp(word, "error") != 0 && !atomic_flag_test_and_set(&warned))
        tare_log("TARE_ON_FAILURE=%s is not error or hold; a failing file gives an error", text);
    return false;
}
