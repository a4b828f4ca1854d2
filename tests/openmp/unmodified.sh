#!/bin/bash
# Debian's GraphicsMagick gives the same picture traced and untraced, and its teams stay in order when compensated.
# shellcheck source=tests/model/support.sh
. "${SOURCE:?run this through make}/tests/model/support.sh"
need gm
export OMP_NUM_THREADS=2

picture=(gm convert -size 600x600 gradient:red-blue -swirl 90 -blur 0x3 -resize 70%)
"${picture[@]}" plain.ppm
tare record -o trace -- "${picture[@]}" traced.ppm
cmp plain.ppm traced.ppm
[ "$(column 'omp:parallel SwirlImage.*' calls --openmp trace)" -gt 0 ] || fail "$(tare report trace)"
expect 'cut short' 0 "$(column '(?!omp:idle|omp:thread).*' unfinished trace)"

expect_compensated trace
((barriers >= $(column 'omp:parallel.*' calls trace))) || fail "only $barriers barriers were checked"
