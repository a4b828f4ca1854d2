#!/bin/bash
# The installed manual's examples in Python, Kokkos and Fortran, with its own commands.
# tarball.sh runs this again, on an installation outside the source tree.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mandoc cmake gfortran c++
need_built fortran python json
[ -e /usr/include/trilinos/Kokkos_Core.hpp ] || skip 'Kokkos is not installed'
/usr/bin/python3 -c 'import pandas' || skip 'pandas is not installed'

# follow PAGE: saves each block that starts with its file's name, and runs those of commands.
follow() {
    mandoc -Thtml "$PREFIX/share/man/$1" | python3 -c '
import html, re, sys
for block in re.findall(r"<pre>\n?(.*?)</pre>", sys.stdin.read(), re.S):
    text = html.unescape(block.replace("<br/>\n", "")) + "\n"
    name = re.match(r"(?:#|!|//) (\S+)\n", text)
    if name:
        open(name[1], "w").write(text)
    elif text.startswith("$ "):
        print(re.sub(r"(?m)^\$ ", "", text))' >commands
    expect_status 0 env -i PATH="$PREFIX/bin:/usr/bin:/bin" PKG_CONFIG_PATH="$PKG_CONFIG_PATH" \
        PYTHONDONTWRITEBYTECODE=1 bash -e commands
}

follow man3/tare-python.3
expect_match out ' parse +region +8 '
expect_match out ' fetch +span +8 '

follow man7/tare-kokkos.7
expect_match out '^ +1 .*s  solve$'
expect_match out '^ +10 .*s    axpy$'

follow man3/tare.3
expect 'with pkg-config' 10 "$(column sweep calls relax.trace)"
expect_match err '^ +10 .* sweep$'
expect 'libraries from elsewhere' '' "$(ldd relax build/relax | grep libtare | grep -v "=> $PREFIX/" || true)"
