#!/bin/bash
# The module in sub-interpreters, which share no objects.
# shellcheck source=tests/python/support.sh
. "${SOURCE:?run this through make}/tests/python/support.sh"

cat >several.py <<'END'
import _testcapi, sys

CODE = '''
import contextlib, tare

@contextlib.contextmanager
def helper():
    with tare.region("helper"):
        yield

with tare.region("block"), helper():
    tare.mark("mark")
'''
for where in sys.argv[1:]:
    if where == "main":
        exec(CODE)
    else:
        assert _testcapi.run_in_subinterp(CODE) == 0
END
for python in "${pythons[@]}"; do
    "$python" -c 'import _testcapi' || skip "$python has no _testcapi"
    for order in 'main sub sub main' 'sub main sub main'; do
        read -ra places <<<"$order"
        expect_status 0 tare record -fo trace --no-pthreads -- "$python" several.py "${places[@]}"
        expect "regions of $order" $'block 4\nhelper 4' "$(fields regions '.name, .calls' trace)"
        expect "marks of $order" 'mark 4' "$(fields points '.name, .count' trace)"
    done
done
