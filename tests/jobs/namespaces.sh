# shellcheck shell=bash
# Sourced in place of script.sh. Runs the script again with a network and processes of its own, so
# that its daemons reach nothing else and end with it. Its address is 192.0.2.1.
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"

if [ $$ != 1 ]; then
    need ip unshare
    # Slurm sets groups if it is root, which the root of a user namespace may not.
    own=(unshare --net --uts --pid --mount-proc --kill-child)
    [ "$(id -u)" = 0 ] || own+=(--map-current-user --keep-caps)
    "${own[@]}" true || skip 'namespaces cannot be made here'
    cd "$OLDPWD"
    TMPDIR=$scratch timeout -s KILL 300 "${own[@]}" "$0" || exit
    exit
fi

mount -t sysfs sysfs /sys
hostname localhost
ip link add one type veth peer name two
ip address add 192.0.2.1/24 dev one
for link in lo one two; do
    ip link set $link up
done
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_hwloc_base_binding_policy=none

# expect_ring TRACE RANKS: one run of ring.c, with all its ranks.
expect_ring() {
    expect "calls in $1" "$2" "$(column MPI_Sendrecv calls "$1")"
    expect "notices of $1" '' "$(cat report.err)"
}
