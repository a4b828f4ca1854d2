#!/bin/bash
# shellcheck source=tests/page/setup.sh
. "${SOURCE:?run this through make}/tests/page/setup.sh"
