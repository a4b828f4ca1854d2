#include "adapters/gomp/untraced.h"

#include <errno.h>
#include <sys/param.h>

#include "adapters/gomp/binding.h"
#include "adapters/gomp/runtime.h"
#include "base/array.h"

/* An entry is never used again, so a reader needs no lock. Threads that race add equal ones. */
static struct known_binary {
    uintptr_t start, end;
    _Atomic uint32_t note; /* 0 until the others are set, and once it is unloaded */
} binaries[4096];
static atomic_size_t binary_count;

static struct known_binary *end_of_binaries(void)
{
    size_t count = binary_count;

    return binaries + MIN(count, COUNT_OF(binaries));
}

static uint32_t add(uintptr_t address)
{
    struct object binary;

    if (!tare_object_at(address, &binary))
        return NO_RUNTIME;
    uint32_t note = runtime_note_at(address);
    size_t index = binary_count++;
    if (index < COUNT_OF(binaries)) {
        binaries[index].start = binary.start;
        binaries[index].end = binary.end;
        binaries[index].note = note;
    }
    return note;
}

uint32_t untraced_note(uintptr_t address)
{
    for (struct known_binary *binary = binaries, *end = end_of_binaries(); binary < end; binary++) {
        uint32_t note = binary->note;
        if (note && binary->start <= address && address < binary->end)
            return note;
    }
    int saved_errno = errno;
    uint32_t note = add(address);
    errno = saved_errno;
    return note;
}

void untraced_forget_unloaded(void)
{
    struct object object;

    for (struct known_binary *binary = binaries; binary < end_of_binaries(); binary++)
        if (binary->note && !(tare_object_at(binary->start, &object) && object.end == binary->end))
            binary->note = 0;
}
