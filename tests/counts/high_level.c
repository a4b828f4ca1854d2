/* Knows only PAPI. Its regions have 1,000 page faults each, of which 400 are those of "inner". */
#include <papi.h>
#include <sys/mman.h>
#include <unistd.h>

static void make_faults(size_t count)
{
    size_t page = getpagesize(), size = (count + 1) * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((char *)memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        memory[i * page] = 1;
    munmap((char *)memory, size);
}

int main(void)
{
    int error = 0;

    make_faults(0);
    for (int i = 0; i < 3; i++) {
        error |= PAPI_hl_region_begin("outer");
        make_faults(600);
        error |= PAPI_hl_region_begin("inner");
        make_faults(400);
        error |= PAPI_hl_region_end("inner");
        error |= PAPI_hl_region_end("outer");
    }
    for (int i = 0; i < 500; i++)
        error |= PAPI_hl_region_begin("empty") | PAPI_hl_region_end("empty");
    return error != PAPI_OK;
}
