#!/bin/bash
# Regions and spans from Python's with statements, decorators, generators and tasks.
# shellcheck source=tests/python/support.sh
. "${SOURCE:?run this through make}/tests/python/support.sh"

sort >regions <<'END'
between awaits 3
between yields 2
closed 2
consumer 3
generator 4
helper 1
helper between yields 1
helper;wrapper 1
left first 1
long 1
method 3
outer 1
outer;raises 1
pickled 1
recursive 1
recursive;recursive 1
recursive;recursive;recursive 1
threads 4
threads;in thread 4
END
sort >spans <<'END'
async generator 6
by id 2
coroutine 3
helper over yield 2
over await 3
over yield 2
shared 2
span 1
stacked 1
wrapper over yield 2
END

for python in "${pythons[@]}"; do
    expect_status 0 tare record -fo trace -- "$python" -W error "$SOURCE/tests/python/blocks.py"
    expect "tare's notices" '' "$(grep tare: err || true)"
    fields tree '(.path | join(";")), .calls' trace | grep -v ^pthread | grep -v ';pthread' | diff regions -
    fields spans '.name, .calls' trace | diff spans -
    expect 'unfinished calls' 0 "$(column '(?!pthread).*' unfinished trace)"
    expect 'spans that last for a whole sleep' $'coroutine\nover await\nshared' \
        "$(fields spans 'select(.min_ns >= 49e6).name' trace | grep -Ex 'coroutine|over await|shared')"
    expect points $'mark \\udcff é 1\nvalue 2' "$(fields points '.name, .count' trace)"

    TARE_REPORT=profile PYTHONPATH=$(pkg-config --variable=pythondir tare) \
        expect_status 0 "$python" "$SOURCE/tests/python/blocks.py"
    expect_match profile '^ +4 .* generator$'
    rm profile
done

# A Python whose bytecode has changed, in three ways.
renames='dis.get_instructions = lambda code, get=dis.get_instructions: [
    step._replace(opname=step.opname.replace("YIELD", "SUSPEND")) for step in get(code)]'
for change in "$renames" 'del dis.get_instructions' 'dis.get_instructions = lambda code: []'; do
    expect_status 0 tare record -fo trace -- /usr/bin/python3 -c "import dis; $change
import tare
def steps():
    with tare.region('over yield'):
        yield
list(steps())"
    expect_match err 'RuntimeWarning: tare cannot read'
    expect "after $change" 'over yield 1' "$(fields spans '.name, .calls' trace)"
done
