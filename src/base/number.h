/* Parses and formats numbers as users type and read them. Letter case, spaces and the locale do not
 * matter.
 *
 * Ownership: it allocates nothing.
 * Threads: any. */
#pragma once

#include <stdint.h>

/* "5ms", "1.5 s", "200us", "2min". A bare number counts in `default_ns`. -EINVAL or -ERANGE. */
int tare_parse_duration(const char *text, uint64_t default_ns, uint64_t *ns);

/* "4096", "4k", "1.5 GiB", "10MB". Every prefix is a power of 1024. -EINVAL or -ERANGE. */
int tare_parse_size(const char *text, uint64_t *bytes);

/* "5%", "0.5 %" or "5", above 0 and up to 100, in parts of TARE_HUNDRED_PERCENT. -EINVAL or
 * -ERANGE. */
#define TARE_HUNDRED_PERCENT 1000000
#define TARE_PERCENT_WANTED "a percentage above 0 and up to 100, such as 5%"
int tare_parse_percent(const char *text, uint64_t *fraction);

/* A whole number with nothing after it. -EINVAL or -ERANGE. */
int tare_parse_count(const char *text, uint64_t *count);

/* Returned by value, so that `tare_format_size(n).text` can be an argument of printf. */
struct tare_text {
    char text[32];
};

struct tare_text tare_format_duration(double ns); /* "1.25 ms" */
struct tare_text tare_format_size(double bytes);  /* "3.50 MiB" */
