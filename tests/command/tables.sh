#!/bin/bash
# The options that pick, sort and cut the tables of a report.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq python3
need_built json zstd

# Each key that the error lists gives that table, with the same rows in CSV and JSON.
traces=("$SOURCE"/tests/fixtures/traces/*/)
expect_status 64 tare report --table nothing "${traces[0]}"
read -ra keys < <(sed 's/.*choose from //; s/,//g' err)
for trace in "${traces[@]}"; do
    tare report --json "$trace" >default.json 2>err
    expect "the run of $trace" true "$(jq 'has("run")' default.json)"
    for key in $(jq -r 'keys[]' default.json); do
        [[ " ${keys[*]} " == *" $key "* ]] || fail "--table lacks $key"
    done
    for key in "${keys[@]}"; do
        name=$(basename "$trace").$key
        tare report --table "$key" --json "$trace" >"$name.json" 2>err
        tare report --table "$key" --csv "$trace" >"$name.csv" 2>err
    done
done
python3 - <<'END'
import csv, glob, json
filled = set()
for path in glob.glob("*.csv"):
    key = path.split(".")[-2]
    tables, rows = json.load(open(path[:-3] + "json")), list(csv.reader(open(path)))
    assert list(tables) == [key], path
    assert len(rows) == 1 + len(tables[key]), path
    assert all(list(row) == rows[0] for row in tables[key]), path
    filled |= {key} if tables[key] else set()
assert filled >= {"run", "regions", "barriers", "over_ranks", "thread_counters"}, filled
END

cat >nest.c <<'END'
#include <tare.h>
int main(void)
{
    TARE_SCOPE("main");
    for (int i = 0; i < 3; i++) {
        TARE_SCOPE("a;b");
        for (int j = 0; j < 2; j++) {
            TARE_SCOPE("inner");
        }
    }
    TARE_SCOPE("once");
}
END
build "$CC" nest nest.c
tare record -o trace -- ./nest 2>err
expect paths '[["main"],["main","a;b"],["main","a;b","inner"]]' \
    "$(tare report --tree --json --sort calls --top 1 trace | jq -c '[.tree[].path]')"
expect sorted 'name inner "a;b"' "$(tare report --csv --sort Calls --top 2 trace | cut -d, -f1 | paste -sd' ')"
expect_status 0 tare report --flat --top 1 trace
expect_match out '^  \.\.\. and 3 more rows$'

expect_status 64 tare report --flat --sort depth -o file trace
expect_match err "no column 'depth'.* self_ns,"
expect files '' "$(find . -name 'file*')"
expect_status 64 tare report --json --sort nothing trace
expect output '' "$(cat out)"
expect_status 64 tare report --top -1 trace
expect_status 64 tare report --top 1 --html page trace
