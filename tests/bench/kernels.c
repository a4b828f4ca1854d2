/* kernels NAME: a loop with a region around each small piece of work. The five differ in what
 * limits the processor, and so in how much of a probe it can hide. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tare.h>

enum {
    PIECES = 4000000,
    CELLS = 1 << 18,
    WIDTH = 64
};

#define PIECE static __attribute__((noinline)) void

static double chained = 1, rows[CELLS];
static uint32_t next[CELLS], place;
static uint64_t noise = 1, taken;

static uint64_t step_noise(void)
{
    return noise = noise * 6364136223846793005 + 1442695040888963407;
}

/* Each operation needs the one before. */
PIECE chain(long number)
{
    double value = chained;

    (void)number;
    for (int i = 0; i < 30; i++)
        value = value * 0.999 + 0.001;
    chained = value;
}

/* The same, but no piece needs another, so several run at once. */
PIECE independent(long number)
{
    double value = (double)number;

    for (int i = 0; i < 60; i++)
        value = value * 0.999 + 0.001;
    rows[number % WIDTH] = value;
}

PIECE stream(long number)
{
    double *row = rows + number * WIDTH * 2 % CELLS;

    for (int i = 0; i < 2 * WIDTH; i++)
        row[i] = row[i] * 0.5 + 1;
}

/* Each load needs the one before, and misses the nearest caches. */
PIECE chase(long number)
{
    (void)number;
    for (int i = 0; i < 4; i++)
        place = next[place];
}

PIECE branches(long number)
{
    (void)number;
    for (int i = 0; i < 12; i++)
        if (step_noise() >> 63)
            (*(volatile uint64_t *)&taken)++;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*piece)(long number);
    } kernels[] = {{"chain", chain},
                   {"independent", independent},
                   {"stream", stream},
                   {"chase", chase},
                   {"branches", branches}};
    void (*piece)(long) = NULL;

    for (size_t i = 0; argc == 2 && i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(argv[1], kernels[i].name) == 0)
            piece = kernels[i].piece;
    if (!piece)
        return EXIT_FAILURE;
    for (uint32_t i = 0; i < CELLS; i++)
        next[i] = (i * 1664525 + 1013904223) % CELLS; /* one cycle through all */
    for (long number = 0; number < PIECES; number++) {
        TARE_SCOPE("piece");
        piece(number);
    }
    return chained + rows[0] + place < 0;
}
