#include "base/arena.h"

#include <string.h>
#include <sys/mman.h>

enum {
    LINE = 64,
    FIRST_BLOCK = 16 << 10,
    LARGEST_STEP = 1 << 20,
};

struct arena_block {
    struct arena_block *previous;
    size_t size;
};

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + LINE - 1) & -(size_t)LINE;
    if (!arena->block || arena->used + size > arena->block->size) {
        size_t step = arena->block ? 2 * arena->block->size : FIRST_BLOCK;
        step = step < LARGEST_STEP ? step : LARGEST_STEP;
        size_t block_size = LINE + size > step ? LINE + size : step;
        struct arena_block *block =
            mmap(NULL, block_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED)
            return NULL;
        *block = (struct arena_block){arena->block, block_size};
        *arena = (struct arena){block, LINE};
    }
    arena->used += size;
    return (char *)arena->block + arena->used - size;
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
