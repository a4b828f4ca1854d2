#!/bin/bash
# What a region costs in Python, untraced and traced.
# shellcheck source=tests/python/support.sh
. "${SOURCE:?run this through make}/tests/python/support.sh"

program=("${pythons[0]}" "$SOURCE/tests/bench/python.py")
version=$("${pythons[0]}" --version)
status=0
PYTHONPATH=$(pkg-config --variable=pythondir tare) "${program[@]}" "$version, untraced" || status=1
tare record -o trace -- "${program[@]}" "$version, traced"
exit $status
