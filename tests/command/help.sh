#!/bin/bash
# Help, the manual with its examples, and completion.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mandoc
need_built components
man=$PREFIX/share/man

expect lint '' "$(mandoc -Tlint "$SOURCE"/man/*.[0-9] 2>&1)"
expect_status 64 tare
expect_status 64 tare reprot
expect_status 1 sh -c 'tare --help >/dev/full'
commands=$(tare --help | sed -n 's/^  \([a-z]*\) .*/\1/p' | sort)
expect 'commands with a page' "$(basename -s .1 "$SOURCE"/man/tare-*.1 | sed 's/^tare-//')" "$commands"
for command in $commands; do
    expect_status 64 tare "$command" --no-such-option
    expect_status 0 tare "$command" --help
    expect_match out "^Usage: tare $command"
    sed 's/\\-/-/g' "$man/man1/tare-$command.1" >page
    { grep -o -- '--[a-z][a-z-]*' out || true; } | while read -r option; do
        expect_match page "$option([^a-z-]|\$)"
    done
done

# An example starts with a comment that names its file.
mandoc -Tascii "$man/man3/tare.3" | sed 's/.\x08//g' |
    awk '$2 ~ /^[a-z]+\.c$/ && $1 == "/*" { file = $2 }
         /^[A-Z]|^ +[A-Z].*:$/ { file = "" } file { print >file }'
expect examples 'handles.c spans.c steps.c' "$(echo ./*.c | sed 's|\./||g')"
for example in steps handles spans; do
    build_with_papi $example $example.c
    tare record -o $example.trace -- ./$example >$example.out
    tare report --strict --csv $example.trace >$example.csv
done
expect_match steps.csv '^step,10,'
expect_match handles.out '^3 calls$'
expect_match spans.csv '^request,1,.*,span,'

completions() {
    bash -c '. /usr/share/bash-completion/bash_completion; . "$0"
        COMP_LINE="$*" COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); COMP_POINT=${#COMP_LINE}
        _tare tare; echo "${COMPREPLY[*]}"' "$PREFIX/share/bash-completion/completions/tare" "$@"
}
expect commands 'record report' "$(completions tare re)"
expect options '--tree --threads --traffic --table --top' "$(completions tare report --t)"
expect tables barriers "$(completions tare report --table bar)"
expect diff --fail-above "$(completions tare diff --f)"
expect events rx_bytes "$(completions tare stat -e sysfs:::net:lo:rx_by)"
