#!/bin/bash
# What tare record says when function probes took much of a run, and that its remedies work.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc g++ strace

hot=(-O2 -pthread -finstrument-functions "$SOURCE/tests/command/hot.cc")
g++ "${hot[@]}" -o hot

# advised ARGUMENT...: records until there is advice, which a busy machine may make needless.
advised() {
    record_with_advice() { tare record -fo trace "$@" 2>err && grep -q 'probes took' err; }
    eventually record_with_advice "$@"
}

words=()

# Sets `words` to the remedy that starts so, as a shell reads it.
paste_in() {
    eval "words=($(grep -a "^  $1" err))"
}

expect_remedied() {
    expect "$1 keeps the long functions" 4 "$(column 'main|sweep.*|solve.*|Grid::save.*' calls trace)"
    [ "$(column '.*' calls trace)" -lt 100 ] || fail "$1 leaves: $(tare report trace)"
    expect "advice after $1" '' "$(cat remedied.err)"
}

advised ./hot 20000
expect_match err '^tare: function probes took about [0-9]+% of the run of hot [0-9]+ .an estimate'
expect_match err '^tare: --budget 5%'
expect_match err '^  -finstrument-functions-after-inlining$'
expect_match err '^  --functions .*,!std::\*,'
expect_match err '^  --functions .*,!Grid::\*,'
expect_match err 'exclude-function-list=.*operator\\,'
paste_in --functions
tare record -fo trace "${words[@]}" ./hot 20000 2>remedied.err
expect_remedied 'the filter'
paste_in -finstrument-functions-exclude
g++ "${hot[@]}" "${words[@]}" -o remedied
tare record -fo trace ./remedied 20000 2>remedied.err
expect_remedied "GCC's lists"

# The user's filter goes on, whatever parts its globs.
for filter in '!solve' $'* !solve\n!other' '!* Grid::* main sweep std::* scale hidden *lambda*'; do
    advised --functions "$filter" ./hot 20000
    paste_in --functions
    tare record -fo trace "${words[@]}" ./hot 20000
    expect "after '$filter'" '0 2' \
        "$(column 'solve.*|Grid::x.*' calls trace) $(column 'main|Grid::save.*' calls trace)"
done

advised ./hot 2000 20
advised --every 100 ./hot 20000
advised --max-size 1M ./hot 20000
expect_match err 'rest on the first [0-9]+% or so'
advised sh -c './hot 1; ./hot 20000; ./hot 20000'
expect 'advice for several processes' 1 "$(grep -c 'probes took' err)"

for setting in TARE_BUDGET=5% TARE_SUMMARY=1 SLURM_PROCID=1; do
    expect_status 0 env "$setting" tare record -fo trace ./hot 20000
    expect "advice with $setting" '' "$(grep 'probes took' err)"
done
expect_status 0 tare record -fo trace ./hot 1
expect 'advice for few calls' '' "$(cat out err)"

# A name is text, and no word for GCC takes a long function along.
cat >names.c <<'END'
volatile int sink;
void odd(void) { sink++; }
void add(void) { sink++; }
void add_all(void) { for (int i = 0; i < 200000; i++) odd(), add(); }
int main(void) { add_all(); }
END
gcc -O2 -finstrument-functions -c names.c
objcopy --redefine-sym odd=$'it\'s $(touch ran) \e[2J\xff' names.o
gcc names.o -o names
advised ./names
! grep -aq '[^[:print:]]' err || fail "the advice is not text: $(cat -v err)"
expect_match err 'no_instrument_function.* add$'
paste_in --functions
tare record -fo trace "${words[@]}" ./names
expect 'calls that are left' 2 "$(column '.*' calls trace)"
[ ! -e ran ] || fail 'the shell has run a name'

# Of a trace with no functions, no more is read until it is packed, however long it is.
build gcc workload "$SOURCE/tests/traces/workload.c"
strace -y -o calls -e trace=pread64,openat tare record -fo trace ./workload pairs 4000000
bytes=$(awk '/\.packing/ { exit } /^pread64.*\.tare>/ { sum += $NF } END { print sum + 0 }' calls)
((bytes > 0 && bytes < 2000000)) || fail "$bytes bytes of the trace were read"
