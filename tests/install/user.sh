# shellcheck shell=bash
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
unset MAKEFLAGS MFLAGS MAKELEVEL
PATH=${PATH#*:}
unset PKG_CONFIG_PATH

# as_user SCRIPT: runs shell commands in this folder, without root.
as_user() {
    local drop=()
    if [ "$(id -u)" = 0 ]; then
        chown -R 65534:65534 .
        drop=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    fi
    HOME=$PWD "${drop[@]}" bash -ec "$1" >log 2>&1 || fail "$(grep -v ^libtool: log | tail -n 30)"
}
