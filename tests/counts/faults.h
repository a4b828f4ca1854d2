/* Page faults in a known number. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) static void make_faults(size_t count)
{
    size_t page = getpagesize(), size = (count + 1) * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((char *)memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        memory[i * page] = 1;
    munmap((char *)memory, size);
}
