/* The plugin that implements transport.h. It is built once for each family of MPI, by that MPI's
 * own compiler. */
#include <mpi.h>
#include <stddef.h>

#include "analysis/partitions/transport.h"

static void start(uint32_t *own, uint32_t *count)
{
    int rank, ranks;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    *own = rank;
    *count = ranks;
}

static void all_to_all(const void *sent, void *received, int words)
{
    MPI_Alltoall(sent, words, MPI_UINT64_T, received, words, MPI_UINT64_T, MPI_COMM_WORLD);
}

static void all_to_all_varying(const void *sent, const int *sent_words, const int *sent_starts,
                               void *received, const int *received_words,
                               const int *received_starts)
{
    MPI_Alltoallv(sent, sent_words, sent_starts, MPI_UINT64_T, received, received_words,
                  received_starts, MPI_UINT64_T, MPI_COMM_WORLD);
}

static void all_gather(const void *sent, int words, void *received, const int *received_words,
                       const int *received_starts)
{
    MPI_Allgatherv(sent, words, MPI_UINT64_T, received, received_words, received_starts,
                   MPI_UINT64_T, MPI_COMM_WORLD);
}

static void finish(void)
{
    MPI_Finalize();
}

const struct transport tare_transport = {.start = start,
                                         .all_to_all = all_to_all,
                                         .all_to_all_varying = all_to_all_varying,
                                         .all_gather = all_gather,
                                         .finish = finish};
