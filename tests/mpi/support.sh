# shellcheck shell=bash
# Sourced by the scripts that run under both Open MPI and MPICH.
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
need mpicc.openmpi mpirun.openmpi mpicc.mpich mpirun.mpich jq
need_built json mpi-openmpi mpi-mpich
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# compile FAMILY OUTPUT ARGUMENT...: links libtare only if the program calls it. GCC misreads
# MPICH's MPI_STATUSES_IGNORE.
compile() {
    build "mpicc.$1" "$2" -Wno-stringop-overflow -Wl,--as-needed "${@:3}"
}

# launch FAMILY RANKS COMMAND...
launch() {
    local options=(--oversubscribe)
    [ "$1" = openmpi ] || options=(-launcher fork)
    timeout -k 5 120 "mpirun.$1" "${options[@]}" -n "${@:2}" </dev/null
}

# expect_traffic TRACE ROWS: each row is sender,receiver,messages,bytes. The report has no notice.
expect_traffic() {
    expect "traffic of $1" "$2" "$(tare report --traffic --csv "$1" 2>err | sed '1d; s/,0$//' | xargs)"
    expect "notices on $1" '' "$(cat err)"
}

# calls TRACE: each MPI call with its count, and how many are unfinished if any are.
calls() {
    tare report --flat --json "$1" | jq -r '[.regions[] | select(.name | startswith("MPI_")) |
        "\(.name[4:]):\(.calls)\(if .unfinished > 0 then "-\(.unfinished)" else "" end)"] | sort | join(" ")'
}
