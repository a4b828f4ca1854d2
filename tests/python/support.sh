# shellcheck shell=bash
# Sourced by the scripts that test the Python module.
# PYTHONS may name other interpreters to test, between spaces.
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
need /usr/bin/python3 jq
need_built json python
unset PYTHONPATH
export PYTHONDONTWRITEBYTECODE=1
# shellcheck disable=SC2034
read -ra pythons <<<"${PYTHONS:-/usr/bin/python3 python3}"
