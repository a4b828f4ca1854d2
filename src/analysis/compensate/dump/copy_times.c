/* Reads the file of copy times, and tells how long it takes to copy a message of any size. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"
#include "base/log.h"

static const char separators[] = " \t,;\"";

/* Before the first pair there may be a count, and titles. A line that starts like a number, or has
 * one in the place of the time, is a mistyped pair. */
static bool is_preamble(const char *size, const char *time)
{
    int64_t count;
    double number;

    if (parse_whole(size, &count))
        return !time;
    return !isdigit((unsigned char)size[strspn(size, "+-.")]) &&
           !(time && (parse_real(time, &number) || isdigit((unsigned char)*time)));
}

static int read_pairs(struct dump *dump, const struct text_reader *lines, char *line)
{
    char *rest;
    int64_t bytes;
    double time;

    line[strcspn(line, "#")] = '\0';
    for (char *size = strtok_r(line, separators, &rest); size;
         size = strtok_r(NULL, separators, &rest)) {
        const char *text = strtok_r(NULL, separators, &rest);
        if (!dump->copy_times.count && is_preamble(size, text))
            return 0;
        if (!parse_whole(size, &bytes) || !text || !parse_real(text, &time) || time < 0)
            return line_error(lines->path, lines->number,
                              "wanted a size in bytes and a time, as in \"1024 0.000001\"");
        *PUSH(&dump->copy_times) = (struct copy_time){(double)bytes, time};
    }
    return 0;
}

static int by_size(const void *left, const void *right)
{
    const struct copy_time *a = left, *b = right;

    return a->bytes != b->bytes ? COMPARE(a->bytes, b->bytes) : COMPARE(a->time, b->time);
}

static void average_repeats(struct dump *dump)
{
    struct copy_time *times = dump->copy_times.items;
    size_t kept = 0;

    for (size_t first = 0, end = 0; first < dump->copy_times.count; first = end) {
        double sum = 0;
        for (; end < dump->copy_times.count && times[end].bytes == times[first].bytes; end++)
            sum += times[end].time;
        times[kept++] = (struct copy_time){times[first].bytes, sum / (double)(end - first)};
    }
    dump->copy_times.count = kept;
}

int dump_read_copy_times(struct dump *dump, FILE *file, const char *path)
{
    struct text_reader lines = {.file = file, .path = path};
    char *line;
    int result;

    while ((result = lines_next(&lines, &line)) > 0) {
        result = read_pairs(dump, &lines, line);
        if (result)
            break;
    }
    if (!result && !dump->copy_times.count) {
        tare_log("%s holds no copy times; `tare calibrate -o FILE` writes them", path);
        return -EINVAL;
    }
    SORT(&dump->copy_times, by_size);
    average_repeats(dump);
    return result;
}

/* Past the largest size, the time grows in proportion. */
double dump_copy_time(const struct dump *dump, uint64_t size)
{
    assert(dump->copy_times.count > 0);
    const struct copy_time *low = dump->copy_times.items;
    const struct copy_time *high = low + dump->copy_times.count - 1;
    double bytes = (double)size;

    if (bytes <= low->bytes)
        return low->time;
    if (bytes >= high->bytes)
        return high->bytes > 0 ? high->time * (bytes / high->bytes) : high->time;
    while (high - low > 1) {
        const struct copy_time *middle = low + (high - low) / 2;
        if (middle->bytes <= bytes)
            low = middle;
        else
            high = middle;
    }
    return low->time + (high->time - low->time) * (bytes - low->bytes) / (high->bytes - low->bytes);
}
