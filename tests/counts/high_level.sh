#!/bin/bash
# PAPI's high-level regions are regions of the trace, and PAPI's own output is as without tare.
# shellcheck source=tests/counts/support.sh
. "${SOURCE:?run this through make}/tests/counts/support.sh"
need "${FC:-gfortran}"
need_built components
program=$SOURCE/tests/counts/high_level.c
read -ra ours < <(pkg-config --cflags --libs papi)
"$CC" -O2 -o ours "$program" "${ours[@]}" -Wl,-z,now
"$CC" -O2 -o stock "$program" -lpapi -Wl,-z,now
"$CC" -O2 -shared -fPIC -Dmain=run -o module.so "$program" "${ours[@]}"
export PAPI_EVENTS=perf::PAGE-FAULTS

# In tens, since PAPI's own malloc faults now and then.
papi_output() {
    jq -c '[.threads[].regions[] | [.name, .parent_region_id, keys, (."perf::PAGE-FAULTS" // 0 | tonumber / 10 | floor)]]' \
        papi_hl_output/*.json
    rm -r papi_hl_output
}
calls() { tare report --json trace | jq -r '[.regions[] | "\(.name):\(.calls):\(.unfinished)"] | sort | join(" ")'; }

if ! ./ours || [ "$(jq '.threads[].regions[] | has("perf::PAGE-FAULTS")' papi_hl_output/*.json | uniq)" != true ]; then
    export PAPI_EVENTS=timing:::clock:wall_ns # PAPI does not know this processor
fi
rm -rf papi_hl_output

for build in ours stock; do
    status=0
    ./$build >wanted.out 2>&1 || status=$?
    # A stock PAPI may have no event that works here.
    [ $build = stock ] || expect 'the status without tare' 0 $status
    if [ $status = 0 ]; then
        wanted=$(papi_output)
        [[ $wanted == *inner* ]] || fail "PAPI's output lacks its regions: $wanted"
    fi
    for options in --force '--region-events=faults'; do
        expect_status $status tare record -fo trace "$options" -- ./$build
        expect messages "$(cat wanted.out)" "$(cat out err)"
        [ $status != 0 ] || expect "PAPI's output" "$wanted" "$(papi_output)"
        expect regions 'empty:500:0 inner:3:0 outer:3:0' "$(calls)"
    done
    [[ $(counts faults .value) =~ ^empty:0\ inner:1200\ outer:30[0-9][0-9]$ ]] || fail "faults: $(counts faults .value)"
done

expect_status 0 tare record -fo trace -- python3 -c 'import ctypes, sys; sys.exit(ctypes.CDLL("./module.so").run())'
expect "in an interpreter's module" 'empty:500:0 inner:3:0 outer:3:0' "$(calls)"
rm -r papi_hl_output

echo '__attribute__((weak)) int PAPI_hl_region_begin(const char *name);
int main(void) { return PAPI_hl_region_begin != 0; }' | "$CC" -fPIE -pie -xc -o without -
expect_status 0 tare record -fo trace -- ./without

cat >regions.f90 <<'END'
program regions
    character(len=20) :: padded = 'solve step'
    integer :: first, second, third, fourth
    call PAPIf_hl_region_begin('all', first)
    call PAPIf_hl_region_begin(padded, second)
    call PAPIf_hl_region_end('solve step', third)
    call PAPIf_hl_region_end('all', fourth)
    if (any([first, second, third, fourth] /= 0)) error stop
end program
END
for naming in -funderscoring -fno-underscoring -fsecond-underscore; do
    "${FC:-gfortran}" $naming -o fortran regions.f90 "${ours[@]}"
    expect_status 0 tare record -fo trace -- ./fortran
    expect "Fortran, $naming" 'all:1:0 solve step:1:0' "$(calls)"
    expect "PAPI's regions" 'all,solve step' "$(jq -r '[.threads[].regions[].name] | join(",")' papi_hl_output/*.json)"
    rm -r papi_hl_output
done
