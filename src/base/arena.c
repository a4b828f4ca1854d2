#include "base/arena.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    ALIGNMENT = 64, /* a cache line */
    FIRST_BLOCK = 16 << 10,
    LARGEST_BLOCK = 1 << 20, /* unless one request needs more */
};

/* It takes the first ALIGNMENT bytes of its block. */
struct arena_block {
    struct arena_block *previous;
    size_t size;
};

static bool add_block(struct arena *arena, size_t room)
{
    size_t doubled = arena->block ? 2 * arena->block->size : FIRST_BLOCK;
    size_t size = MAX(ALIGNMENT + room, MIN(doubled, LARGEST_BLOCK));
    struct arena_block *block =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (block == MAP_FAILED)
        return false;
    *block = (struct arena_block){.previous = arena->block, .size = size};
    *arena = (struct arena){.block = block, .used = ALIGNMENT};
    return true;
}

void *arena_take(struct arena *arena, size_t size)
{
    size = roundup(size, ALIGNMENT);
    bool fits = arena->block && arena->used + size <= arena->block->size;

    if (!fits && !add_block(arena, size))
        return NULL;
    void *memory = (char *)arena->block + arena->used;
    arena->used += size;
    return memory;
}

void *arena_take_touched(struct arena *arena, size_t size)
{
    void *memory = arena_take(arena, size);

    return memory ? memset(memory, 0, size) : NULL;
}

void arena_release(struct arena arena)
{
    while (arena.block) {
        struct arena_block block = *arena.block;
        munmap(arena.block, block.size);
        arena.block = block.previous;
    }
}
