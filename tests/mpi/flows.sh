#!/bin/bash
# Perfetto draws each message from its send to its receive, also where the receive began first.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need python3

cat >late.c <<'END'
#include <mpi.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int rank, data[2] = {0};
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        for (int i = 0; i < 3; i++) {
            usleep(30000);
            MPI_Send(data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        }
    } else {
        MPI_Recv(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2; i++)
            MPI_Irecv(&data[i], 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[i]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return MPI_Finalize();
}
END
compile openmpi late late.c
launch openmpi 2 tare record -o trace -- ./late
for order in file sorted; do
    for option in --strict --verbose; do
        expect "arrows with $option, in $order order" '3 1:send>2:receive' \
            "$(tare export $option trace | python3 "$SOURCE/tests/mpi/flows.py" $order | uniq -c | xargs)"
    done
done
