#!/bin/bash
# Runs both libFuzzer targets, for FUZZ_SECONDS each. What fails is left in the build folder.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need clang python3 zstd

mkdir objects trace reader.seeds dump.seeds
flags=(-g -O1 -D_GNU_SOURCE -DPACKAGE_STRING='"tare"' -I"$SOURCE/src" -I"$SOURCE/src/include"
    '-fsanitize=fuzzer,address,undefined' -fno-sanitize=float-cast-overflow -fno-sanitize-recover=all)
find "$SOURCE"/src/{base,format,symbols,analysis} -name '*.c' \
    ! -path '*/html/html.c' ! -path '*/html/files.c' ! -name chrome.c ! -name 'otf2*' ! -name lines.c ! -name plugin.c \
    ! -name scopes.c ! -name launch.c ! -name mpi.c |
    while read -r file; do
        printf '%s\0' -o "objects/$(cksum <<<"$file" | cut -d' ' -f1).o" "$file"
    done | xargs -0 -n3 -P"$(nproc)" clang -c "${flags[@]}"

for folder in "$SOURCE"/tests/fixtures/compensation/*/; do
    cat "$folder/copytime.csv" <(printf '\0') "$folder/trace.csv" >"dump.seeds/$(basename "$folder")"
done
sed 's/Scatter/Barrier/' dump.seeds/scatter >dump.seeds/barrier
sed 's/MPI_Recv/MPI_Irecv/; s/work/MPI_Waitall/' dump.seeds/isend_wait >dump.seeds/irecv
build "$CC" threads -fopenmp "$SOURCE/tests/answers/threads.c"
tare record --sample=20 -o sampled -- ./threads contended >out
traced=$(echo sampled/*.tare)
python3 - "$SOURCE"/tests/fixtures/traces/*/*.tare "$traced" "${traced%.tare}.code" <<'END'
import struct, subprocess, sys


def unpacked(data):
    """A change to packed bytes would get no further than their checksum."""
    if not data[20] & 2:
        return data
    size, first = struct.unpack_from("QQ", data, 384)
    planes = subprocess.run(["zstd", "-d"], input=data[first:], capture_output=True, check=True).stdout
    return bytes(planes[i // 32768 * 32768 + i % 4 * 8192 + i % 32768 // 4] for i in range(size))


files = [unpacked(open(path, "rb").read()) for path in sys.argv[1:]]
short = [b"\n--\n".join(data[i:i + 4096].rstrip(b"\0") for i in range(0, len(data), 4096)) for data in files]
for number, seed in enumerate(short + [b"\n--\n".join(short), b"\n--\n".join(short[-2:])]):
    open(f"reader.seeds/{number}", "wb").write(seed)
END

fuzz() {
    clang "${flags[@]}" -o "$1" "$SOURCE/tests/fuzz/$1.c" objects/*.o -lm
    "./$1" -seed=1 -timeout=20 -max_total_time="${FUZZ_SECONDS:-10}" -artifact_prefix="$BUILD/$1-" \
        "$1.seeds" 2>"$1.log" || fail "$(tail -n 50 "$1.log" | cut -c1-200)"
    tail -n 1 "$1.log"
}
fuzz dump &
fuzz reader
wait $!
