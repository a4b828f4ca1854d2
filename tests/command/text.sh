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
}
END
build "$CC" odd odd.c
TARE_REPORT=profile tare record -o trace -- ./odd
expect 'a name in the profile' $'<?|??|?|???|\xc3\xa9>' "$(grep -ao '<.*>' profile)"
expect 'a name in the report' '<\x9b|\xc2\x9b|\x1b|\xed\xa0\x80|'$'\xc3\xa9>' "$(tare report trace | grep -ao '<.*>')"

for format in paje chrome; do
    expect_status 0 tare export --format $format trace
    expect_match err "$format has no NaN or infinity.*: 2, the first of \"error\""
done
expect 'the finite value' '[1.5]' "$(jq -c '[.traceEvents[] | select(.ph == "C").args.value]' out)"
expect 'notices for values that a filter drops' '' "$(tare export --name '<*' trace 2>&1 >out)"
tare export --format ctf -o ctf trace
expect 'values in ctf' 2 "$(babeltrace2 ctf | grep -Eac 'value = (nan|-inf)')"
tare export --format otf2 -o otf2 trace
expect 'values in otf2' 2 "$(otf2-print otf2/traces.otf2 | grep -Eac 'DOUBLE; (nan|-inf)')"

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
