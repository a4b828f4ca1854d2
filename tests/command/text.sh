#!/bin/bash
# Odd names and values are shown safely, accepted as they are listed, and never lost in silence.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq babeltrace2 otf2-print
need_built json otf2

cat >odd.c <<'END'
#include <math.h>
#include <tare.h>
int main(void) {
    TARE_SCOPE("<\x9b|\xc2\x9b|\033|\xed\xa0\x80|\xc3\xa9>");
    TARE_VALUE("error", 1.5);
    TARE_VALUE("error", NAN);
    TARE_VALUE("error", -INFINITY);
    TARE_VALUE("void", NAN);
    TARE_VALUE("huge", 1.5e308);
    TARE_VALUE("huge", 1.5e308);
}
END
build "$CC" odd odd.c
TARE_REPORT=profile tare record -o trace -- ./odd
expect 'a name in the profile' $'<?|??|?|???|\xc3\xa9>' "$(grep -ao '<.*>' profile)"
expect 'a name in the report' '<\x9b|\xc2\x9b|\x1b|\xed\xa0\x80|'$'\xc3\xa9>' "$(tare report trace | grep -ao '<.*>')"

expect_status 0 tare report --flat --json trace
expect_match err 'NaN or infinite are counted.*: 3$'
expect 'values in a report' '[["error",3,1.5,1.5,1.5,2],["void",1,null,null,null,1],["huge",2,1.5e+308,1.5e+308,1.5e+308,0]]' \
    "$(jq -c '[.points[] | [.name, .count, .min, .mean, .max, .not_finite]]' out)"
expect_match <(tare report --flat trace 2>err | tr -s ' ') 'value 3 1.50* 1.50* 1.50* 2 error$'

for format in paje chrome; do
    expect_status 0 tare export --format $format trace
    expect_match err "$format has no NaN or infinity.*: 3, the first of \"error\""
done
expect 'the finite values' '[1.5,1.5e+308,1.5e+308]' "$(jq -c '[.traceEvents[] | select(.ph == "C").args.value]' out)"
expect_status 0 tare export --name '<*' trace
expect 'notices for values that a filter drops' '' "$(cat err)"
tare export --format ctf -o ctf trace
expect 'values in ctf' 3 "$(babeltrace2 ctf | grep -Eac 'value = (nan|-inf)')"
tare export --format otf2 -o otf2 trace
expect 'values in otf2' 3 "$(otf2-print otf2/traces.otf2 | grep -Eac 'DOUBLE; (nan|-inf)')"

export TARE_SYSFS_ROOT=$PWD/sys
for interface in 'a;b' 'c;' '[d]' 'e*' 'f\g' 'h,"i' $'j\xff' $'k\xc2\x9b' $'\xc3\xa9'; do
    mkdir -p "sys/class/net/$interface/statistics"
    echo 0 >"sys/class/net/$interface/statistics/tx_bytes"
done
tare list 'net:*:tx_bytes' | grep -ao 'sysfs:::[^ ]*' >names
expect 'listed names' 9 "$(wc -l <names)"
counted() { tare stat --json -o - -e "$1" -- true | jq -r '.events[].name'; }
for separator in ',' ';'; do
    expect "names between $separator" "$(cat names)" "$(counted "$(paste -sd "$separator" names)")"
done
expect 'a glob with a semicolon' 'sysfs:::net:a;b:tx_bytes' "$(counted 'net:a;*')"
