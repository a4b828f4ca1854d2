/* How the time of all threads divides, and the POP efficiencies, as tare-efficiency(7) defines
 * them. They are for the root partition, once it has collected the profile and the waits of MPI. A
 * figure that is not known is NAN.
 *
 * Ownership: the results are plain values, and their texts are constants.
 * Threads: any; it only reads what it is given. */
#pragma once

#include "analysis/efficiency/uses.h"
#include "analysis/waits.h"

/* Whole ns. The parts that are known add up to `total`. */
struct division {
    double parts[PARTS], total;
    uint64_t threads;
    unsigned doubts;
};

struct division divide_time(const struct uses *uses, const struct mpi_sums *mpi_sums,
                            bool has_clocks);

struct efficiency {
    const char *model;
    double parallel, load_balance, communication, serial;
    double serialisation, transfer;
    unsigned doubts;
};

/* The whole program's, and then those of MPI and of the threads in a rank if it has both. None for
 * a program with neither MPI nor OpenMP. */
struct efficiencies {
    struct efficiency rows[3];
    size_t count;
};

struct efficiencies efficiencies_of(const struct uses *uses, const struct mpi_sums *mpi_sums,
                                    bool has_clocks);
