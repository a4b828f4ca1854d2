#!/bin/bash
# How long the page takes to open and to redraw, for made-up jobs of 1,000 ranks. PAGE_TRACES names
# more traces.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need chromium

build_halo
./halo 2M-events 1000 200000
./halo 42M-events 1000 4000000
./halo all-pairs 1000 1000000 scattered
read -ra more <<<"${PAGE_TRACES-}"
PYTHONPATH=$SOURCE/tests/page python3 -B "$SOURCE/tests/bench/page_times.py" 2M-events 42M-events all-pairs "${more[@]}"
