/* Compensates any bytes as the text of pj_dump. What precedes a NUL is the file of copy times. */
#include "analysis/compensate/dump/dump.h"

#include <assert.h>
#include <string.h>

#include "base/log.h"

static int lines_logged;

static void count_line(const char *line, size_t length)
{
    (void)line;
    (void)length;
    lines_logged++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t head = strnlen((const char *)data, size);
    size_t text_start = head < size ? head + 1 : size;
    FILE *times = fmemopen((void *)data, head, "r");
    FILE *text = fmemopen((void *)(data + text_start), size - text_start, "r");
    FILE *out = fopen("/dev/null", "w");
    struct dump dump = {.path = "trace", .overhead = 0.125, .sync_bytes = 4096, .lower = size % 2};
    struct compensation_outcome outcome;

    tare_log_redirect(count_line);
    lines_logged = 0;
    int failed = dump_read_copy_times(&dump, times, "times") || dump_read(&dump, text) ||
                 dump_match(&dump) || dump_move(&dump, &outcome);
    assert(lines_logged == failed);
    for (size_t i = 1; !failed && i < dump.states.count; i++)
        assert(dump.states.items[i].moved[START] <= dump.states.items[i].moved[END]);
    if (!failed)
        dump_write(&dump, out);
    dump_free(&dump);
    fclose(times);
    fclose(text);
    fclose(out);
    return 0;
}
