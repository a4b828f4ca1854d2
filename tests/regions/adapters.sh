#!/bin/bash
# Regions from C++, Fortran, -finstrument-functions and PerfFlowAspect's woven calls.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need "$CXX" "$FC"
need_built fortran

echo 'int in_library(int number) { return number + 1; }' >library.c
$CC -shared -fPIC -finstrument-functions -o libown.so library.c
program=(-finstrument-functions -fPIE -pie "$SOURCE/tests/regions/names.cc" ./libown.so)
build "$CXX" linked "${program[@]}" -ltare-functions
TARE_REPORT=stderr expect_status 0 ./linked
for row in '3 .* solver::step\(int\)' '3 .* scope' '1 .* hidden\(int\)' '1 .* in_library' '1 .* main'; do
    expect_match err "^ +$row\$"
done
build "$CXX" plain "${program[@]}"
tare record -o whole -- ./plain
expect 'with no linking' 1 "$(column in_library calls whole)"
tare record -o filtered --functions 'solver::*,in_*,!in_library' -- ./plain
expect 'the filter' '3 6' "$(column 'solver.*' calls filtered) $(column '.*' calls filtered)"

cat >pasted.cc <<'END'
#include <map>
template <class T> const T *pick(const T *a, unsigned long b) { return a + b; }
int main() { std::map<int, long> map; map[1] = 2; return *pick(&map[1], 0) != 2; }
END
$CXX -finstrument-functions -o pasted pasted.cc
names_in() { tare report --csv "$1" | python3 -c 'import csv, sys; [print(row["name"]) for row in csv.DictReader(sys.stdin)]' | sort; }
tare record -o all -- ./pasted
names_in all >names
expect_match names 'pick<long>'
expect_match names '^std::map<'
some=$(sed -n '1~2p' names) others=$(sed -n '2~2p' names)
tare record -o some --functions "$(paste -sd, <<<"$some")" -- ./pasted
tare record -o others --functions "!${some//$'\n'/,!}" -- ./pasted
expect 'copied names' '' "$(comm -23 - <(names_in some) <<<"$some")"
expect 'copied names, left out' '' "$(comm -13 - <(names_in others) <<<"$others")"
expect 'what they leave' "$(cat names)" "$(sort <(names_in some) <(names_in others))"
tare record -o own --functions '*,!std::*,!* std::*,!__gnu_cxx::*,!operator new' -- ./pasted
expect 'all but the standard library' "$(grep -E '^main|pick' names)" "$(names_in own)"
if command -v jq >/dev/null && has_json; then
    expect 'copied names in an export' "$(names_in some)" "$(tare export --name "$(paste -sd, <<<"$some")" all |
        jq -r '.traceEvents[] | select(.ph == "X").name' | sort -u)"
fi

cat >regions.f90 <<'END'
program regions
  use tare
  use, intrinsic :: iso_c_binding
  integer(c_int32_t) :: handle
  integer(c_int64_t) :: id
  handle = tare_region("inner   ")
  id = tare_span_id()
  call tare_begin("outer")
  call tare_span_begin("span", id)
  do i = 1, 5
    call tare_begin(handle)
    call tare_end(handle)
  end do
  call tare_span_end("span", id)
  call tare_end("outer")
end program
END
build "$FC" fortran regions.f90 -ltare-fortran
tare record -o from-fortran -- ./fortran
expect Fortran '5 2' "$(column inner calls from-fortran) $(column 'outer|span' calls from-fortran)"

cat >woven.c <<'END'
typedef void weave(int, const char *, const char *, const char *, const char *, const char *);
weave perfflow_weave_before, perfflow_weave_after;
static void f(int depth) {
    perfflow_weave_before(0, "woven.c", "f", "", "NA", "around");
    if (depth) f(depth - 1);
    perfflow_weave_after(0, "woven.c", "f", "", "NA", "around");
}
int main(void) {
    f(2);
    for (int i = 0; i < 2; i++) perfflow_weave_before(1, "woven.c", "_Z4postv", "job", "NA", "before_async");
    for (int i = 0; i < 2; i++) perfflow_weave_after(1, "woven.c", "_Z4reapv", "job", "NA", "after_async");
}
END
build "$CC" woven woven.c -ltare-perfflow
tare record -o from-woven -- ./woven
tare report --strict --csv from-woven >out
expect_match out '^f,3,.*,region,'
expect_match out '^job,2,[0-9]+,,,0,span,'
