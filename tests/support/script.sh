# shellcheck shell=bash
# Sourced by each script of `make installcheck` and `make bench`, which set PREFIX, SOURCE, BUILD
# and the compilers. The script then runs in a new empty folder, with the installed tare first in
# PATH, and ends at its first failing command. A failure inside a $(...) that is an argument does not
# end it, so a check that wants no output runs its command first, with expect_status.
set -euo pipefail

export PATH=${PREFIX:?run this through make}/bin:$PATH:/usr/sbin:/sbin
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
export LC_ALL=C
unset "${!TARE_@}"
exec </dev/null # the same whether make's input is a terminal, a pipe or a file

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "FAIL: line $LINENO: $BASH_COMMAND" >&2' ERR
cd "$scratch"

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

skip() {
    echo "SKIP: $*" >&2
    exit 77
}

# need COMMAND...
need() {
    local command
    for command; do
        command -v "$command" >/dev/null || skip "$command is not installed"
    done
}

# By its symbols and not by running it, or a broken tare would make tests skip.
has_json() {
    grep -q yajl_gen_alloc "$PREFIX/bin/tare"
}

# need_built PART...: optional parts of the installation.
need_built() {
    local part
    for part; do
        case $part in
        components) [ -e "$PREFIX/lib/libpapi.so" ] ;;
        json) has_json ;;
        python) [ -e "$PREFIX/lib/tare/python/tare" ] ;;
        otf2) grep -q OTF2_Archive_Open "$PREFIX/bin/tare" ;;
        zstd) grep -q ZSTD_compress2 "$PREFIX/bin/tare" ;;
        *) [ -e "$PREFIX/lib/libtare-$part.so" ] ;;
        esac || skip "tare was built without $part"
    done
}

# Asks the kernel and not tare, for the same reason.
need_perf_events() {
    "$CC" -o perf-probe -xc - <<'END'
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .exclude_kernel = 1};
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0;
}
END
    ./perf-probe || skip 'perf_event is not allowed here'
    rm perf-probe
}

# expect WHAT WANTED GOT
expect() {
    [ "$2" = "$3" ] || fail "$1: wanted '$2', got '$3'"
}

# expect_match FILE REGEX
expect_match() {
    grep -Eaq -- "$2" "$1" || fail "no line matches '$2' in: $(head -c 4000 "$1")"
}

# expect_status STATUS COMMAND...: leaves the command's output in the files out and err.
expect_status() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    [ "$status" = "$1" ] || fail "'${*:2}' exited with $status, not $1: $(head -c 4000 err)"
}

# build COMPILER OUTPUT ARGUMENT...: compiles against the installed tare, as a user does.
build() {
    local compile flags
    read -ra compile <<<"$1"
    read -ra flags < <(pkg-config --cflags --libs tare)
    "${compile[@]}" -O2 -g -D_GNU_SOURCE -Wall -Wextra -Werror -pthread -I"$SOURCE/tests" \
        -o "$2" "${@:3}" "${flags[@]}"
}

# build_with_papi OUTPUT ARGUMENT...
build_with_papi() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs papi)
    build "$CC" "$@" "${flags[@]}"
}

# build_benchmark OUTPUT ARGUMENT...
build_benchmark() {
    build_with_papi "$@" -I"$SOURCE"/{src,components} "$SOURCE/tests/support/bench.c" -lm
}

# in_new_mounts SETUP COMMAND...: as root of a namespace, after the shell commands of SETUP.
in_new_mounts() {
    unshare --map-root-user --mount --net sh -ec "$1"'; exec "$@"' sh "${@:2}"
}

in_new_network() {
    in_new_mounts 'mount -t sysfs sysfs /sys; ip link set lo up' "$@"
}

need_namespaces() {
    in_new_network true || skip "namespaces cannot be made here"
}

# column NAME-REGEX COLUMN ARGUMENT...: that column's sum over the matching rows of `tare report`.
# If the report fails or lacks the column, it prints no number, since a 0 may be what is expected.
column() {
    local table
    table=$(tare report --csv "${@:3}" 2>report.err) || {
        echo "a failed report: $(head -c 1000 report.err)"
        return 1
    }
    python3 -c '
import csv, re, sys
rows = csv.DictReader(sys.stdin)
if sys.argv[2] not in rows.fieldnames:
    print("no such column")
    sys.exit(1)
print(round(sum(float(row[sys.argv[2]] or 0) for row in rows if re.fullmatch(sys.argv[1], row.get("name", ""), re.S))))
' "$1" "$2" <<<"$table"
}

# fields TABLE FIELDS ARGUMENT...: those fields of each row, as jq names them, in sorted lines.
fields() {
    tare report --strict --json --table "$1" "${@:3}" | jq -r ".$1[] | [$2] | join(\" \")" | sort
}

# eventually COMMAND...: waits until it succeeds.
eventually() {
    local try
    for ((try = 0; try < 600; try++)); do
        ! "$@" >/dev/null 2>&1 || return 0
        sleep 0.05
    done
    fail "'$*' never succeeded"
}

# mpi RANKS COMMAND...
mpi() {
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        timeout 300 mpirun --oversubscribe -n "$@" </dev/null
}

# build_halo: the program ./halo, which writes the trace of a job of any size.
build_halo() {
    "$CC" -O2 -D_GNU_SOURCE -pthread -I"$SOURCE"/{src,tests} -o halo "$SOURCE"/tests/{bench/halo,support/traces}.c \
        "$SOURCE"/src/format/{chunk,file,stream,tallies}.c "$SOURCE"/src/base/{array,descriptor,map,names,signals}.c -lm
}
