#include "analysis/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/log.h"

void out_of_memory(void)
{
    tare_log("out of memory");
    exit(1);
}

char *text_of(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    return text;
}

/* The heap is grown once, and keeps that room. It takes no memory until it is used. */
void prefer_huge_pages(size_t size)
{
    enum {
        HUGE_PAGE = 2 << 20,
        USUAL_MMAP_MAX = 65536 /* glibc's default */
    };

    if (size < 4 * HUGE_PAGE)
        return;
    mallopt(M_TRIM_THRESHOLD, -1);
    mallopt(M_MMAP_MAX, 0);
    char *room = malloc(size);
    mallopt(M_MMAP_MAX, USUAL_MMAP_MAX);
    if (room) {
        size_t to_next_page = -(uintptr_t)room % HUGE_PAGE;
        madvise(room + to_next_page, size - HUGE_PAGE, MADV_HUGEPAGE);
    }
    free(room);
}
