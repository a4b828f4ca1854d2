# shellcheck shell=bash
# Sourced by the scripts that build a Kokkos program.
# KOKKOS_FLAGS may give another Kokkos than Debian's, as options for the compiler.
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
need "$CXX"
[ -n "${KOKKOS_FLAGS-}" ] || [ -e /usr/include/trilinos/Kokkos_Core.hpp ] || skip 'Kokkos is not installed'
# shellcheck disable=SC2034
read -ra kokkos_flags <<<"${KOKKOS_FLAGS:--isystem /usr/include/trilinos -ltrilinos_kokkoscore}"
unset "${!KOKKOS_@}"
