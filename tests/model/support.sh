# shellcheck shell=bash disable=SC2034
# Sourced by the scripts that read traces with the Python in this folder, which has none of tare's code.
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
need python3 zstd
need_built json

# model PROGRAM ARGUMENT...
model() {
    python3 -B "$SOURCE/tests/model/$1.py" "${@:2}"
}

# expect_compensated TRACE: compensates one process or MPI job into the folder `compensated`, and checks
# that. It sets messages, collectives and barriers to the numbers of those whose order it has checked.
expect_compensated() {
    local events faults
    rm -rf compensated
    tare compensate --json "$1" -o compensated >estimate.json 2>err
    events=$(model compensated "$1" compensated estimate.json) || fail "the compensation of $1 is wrong"
    ((events)) || fail "$1 has no events"
    read -r messages collectives barriers faults < <(model causality compensated)
    expect "ends before their starts in the compensated $1" 0 "$faults"
}
