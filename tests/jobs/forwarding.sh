#!/bin/bash
# `tare record -- mpirun` reaches other nodes through an ssh that passes on no variables.
# shellcheck source=tests/jobs/namespaces.sh
. "${SOURCE:?run this through make}/tests/jobs/namespaces.sh"
need mpicc mpirun mpicc.mpich mpirun.mpich
need_built mpi
build mpicc ring "$SOURCE/tests/jobs/ring.c"
build mpicc.mpich ring.mpich "$SOURCE/tests/jobs/ring.c"
exec </dev/null

# A file hide.HOST names a folder that this host does not share.
cat >ssh <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
host=\$1; shift
hide=; [ ! -e $PWD/hide.\$host ] || hide="mount -t tmpfs none \$(cat $PWD/hide.\$host);"
cd /
exec env -i SHELL=/bin/sh PATH=/usr/bin:/bin HOME=$PWD TMPDIR=$PWD unshare --uts --mount \
    sh -c "hostname node\${host##*.}; \$hide \$*"
END
chmod +x ssh
# The second node's daemon is started by the first's.
open_mpi=(mpirun --host '192.0.2.2,192.0.2.3' --mca plm_rsh_agent "$PWD/ssh" --mca routed_radix 1)
hydra=(mpirun.mpich -launcher ssh -launcher-exec "$PWD/ssh" -iface one -hosts '192.0.2.2,192.0.2.3')

# The variables of the last command, each after the number of ranks that have that value.
seen() { sort out | uniq -c | sed 's/^ *//'; }

export MINE=1 UNSENT=1 SHELL=/bin/sh
expect_status 0 "${open_mpi[@]}" -x MINE ./ring MINE UNSENT
expect 'variables without tare' '2 MINE=1' "$(seen)"
expect_status 0 tare record -o "it's  a trace" -- "${open_mpi[@]}" -x MINE ./ring MINE UNSENT
expect 'variables of -x' '2 MINE=1' "$(seen)"
expect_ring "it's  a trace" 2
expect hosts 2 "$(find "it's  a trace" -name 'node[23].*.tare' | wc -l)"

names=(MINE ASAN_OPTIONS LD_PRELOAD OMP_TOOL_LIBRARIES TARE_THIN)
export ASAN_OPTIONS=detect_leaks=0 TARE_THIN='[!a-c]* ;d'
tare record -o here -- mpirun --oversubscribe -n 2 ./ring "${names[@]}" >out
wanted=$(seen)
expect 'variables on one node' 5 "$(wc -l <<<"$wanted")"
OMPI_MCA_mca_base_env_list=MINE tare record -o list -- "${open_mpi[@]}" ./ring "${names[@]}" >out
expect 'variables beside mca_base_env_list' "$wanted" "$(seen)"
expect_ring list 2
# Over TCP, MPICH's MPI_Finalize sometimes hangs, with or without tare.
UCX_TLS=sm,self tare record -o hydra -- "${hydra[@]}" ./ring.mpich "${names[@]}" >out
expect "Hydra's variables" "$wanted" "$(seen)"
expect_ring hydra 2

# Named by its path, mpirun puts that before its daemon's name.
OMPI_MCA_orte_launch_agent='env AGENT=1 orted' tare record -o agent -- \
    "$(command -v mpirun)" "${open_mpi[@]:1}" ./ring AGENT >out
expect "the user's own launch agent" '2 AGENT=1' "$(seen)"
expect_ring agent 2
expect_status 0 tare record -o option -- "${open_mpi[@]}" --host 192.0.2.1 --launch-agent orted ./ring
expect_match err 'lacks ranks [-, 0-2]* of 3'
tare record -o singleton -- ./ring
expect_ring singleton 1

# shellcheck disable=SC2016
expect_status 0 tare record -o 'a"$b`c' -- "${open_mpi[@]}" --host 192.0.2.1 ./ring
expect 'what a shell says of an odd folder' '' "$(grep -E '(sh|env): ' err | grep -v plm:rsh:)"
expect_match err 'lacks ranks [-, 0-2]* of 3'

mkdir local
echo "$PWD/local" >hide.192.0.2.3
expect_status 0 tare record -o local/trace -- "${open_mpi[@]}" ./ring
expect_match err 'lacks rank 1 of 2'
