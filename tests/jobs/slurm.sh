#!/bin/bash
# Under a real Slurm of two nodes, the tasks of a step make one run, and no two runs merge.
# shellcheck source=tests/jobs/namespaces.sh
. "${SOURCE:?run this through make}/tests/jobs/namespaces.sh"
need slurmctld slurmd srun sbatch scancel pgrep python3 mpicc mpirun
need_built mpi
build "$CC" workload "$SOURCE/tests/traces/workload.c"
build "$CC" signals "$SOURCE/tests/command/signals.c"
build mpicc ring "$SOURCE/tests/jobs/ring.c"

unset "${!SLURM_@}" "${!SRUN_@}" "${!SBATCH_@}"
export SLURM_CONF=$PWD/slurm.conf
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
MailProg=/bin/true
StateSaveLocation=$PWD/state
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/%n.pid
SlurmdSpoolDir=$PWD/%n
NodeName=node2 NodeAddr=192.0.2.1 Port=6822 CPUs=4
NodeName=node3 NodeAddr=192.0.2.1 Port=6823 CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
echo CgroupPlugin=cgroup/v1 >cgroup.conf
mkdir state node2 node3
slurmctld -D &
eventually scontrol ping
for node in node2 node3; do
    unshare --uts sh -c "hostname $node; exec slurmd -D -N $node" &
done
eventually sh -c 'sinfo -h -o "%D %t" | grep -x "2 idle"'

# expect_pairs TRACE COUNT: the workload's counts are such that no other runs have this sum.
expect_pairs() {
    expect "pairs in $1" "$2" "$(column pair calls "$1")"
    expect "notices of $1" '' "$(grep -v 'later runs' report.err)"
}

srun -N2 -n4 tare record -o job -e timing:::clock:wall_ns -- ./workload pairs 1
expect_pairs job 4
expect 'samplers, one for each node' 2 "$(tare report --csv --counters job | grep -c wall_ns)"
expect_status 1 srun -N2 -n6 tare record -o job -- touch ran
expect 'tasks that are refused' 6 "$(grep -c 'holds an earlier trace' err)"
srun -N2 -n2 tare record --force -o job -- ./workload pairs 10
expect_pairs job 20

srun -N1 -n2 --mpi=pmix tare record -o ranks -- ./ring
expect_ring ranks 2

mkfifo keys
srun --job-name signals --unbuffered tare record -o signalled -- ./signals <keys >got &
exec 3>keys
eventually grep ready got
for signal in USR1 RTMIN; do
    scancel --signal "$(kill -l $signal)" --name signals
    eventually grep "<$(kill -l $signal)>" got
done
# tare passes signals on in order, so a repeat would come before this one.
kill -USR2 "$(pgrep -x tare)"
eventually grep "<$(kill -l USR2)>" got
echo end >&3
exec 3>&-
expect_status 7 wait $!
expect 'signals from scancel' 3 "$(grep -c '<[0-9]*>' got)"

cat >job.sh <<'END'
#!/bin/sh -e
trap 'echo $? >status' EXIT
tare record -o outside -- srun ./workload pairs 1
SLURM_EXPORT_ENV=NONE tare record -o none -- srun ./workload pairs 1
MINE=1 UNSENT=1 SLURM_EXPORT_ENV=MINE tare record -o list -- \
    srun /bin/sh -c './workload pairs $((MINE + UNSENT))'
srun tare record -- ./workload pairs 1
srun tare record -- ./workload pairs 10
srun tare record -o steps -- ./workload pairs 1
srun tare record --force -o steps -- ./workload pairs 10
TARE_TRACE=bare srun ./workload pairs 1
TARE_TRACE=bare srun ./workload pairs 10
srun --overlap tare record -o race -- ./workload pairs 1 &
srun --overlap tare record -o race -- ./workload pairs 10 || true
wait
tare record -o script -- ./workload pairs 1
tare record --force -o script -- ./workload pairs 10
tare record -o mpirun -- mpirun ./ring
END
sbatch -N2 -n2 -o job.out job.sh
until [ -s status ]; do sleep 0.1; done
expect "the status of a batch job that printed '$(cat job.out)'" 0 "$(cat status)"
for wanted in outside:2 none:2 list:2 tare-trace:2 tare-trace.2:20 steps:20 bare:2 bare/run.2:20 \
    script:10; do
    expect_pairs "${wanted%:*}" "${wanted#*:}"
done
[[ $(column pair calls race) =~ ^(2|20)$ ]] || fail 'two steps at once have merged'
expect_ring mpirun 2

cat >typed <<'END'
for i in 1 10 100; do tare record --force -o again -- ./workload pairs $i; done
tare record -o again -- touch ran
for i in 1 10; do tare record -- ./workload pairs $i; done
for i in 1 10; do TARE_TRACE=typed-bare ./workload pairs $i; done
for n in 3 2; do tare record --force -o inner -- mpirun --oversubscribe -n $n ./ring </dev/null; done
tare record -o part -- mpirun --oversubscribe -n 1 ./ring : -n 1 env -u TARE_TRACE ./ring </dev/null
exit
END
HISTFILE='' python3 -c 'import pty; pty.spawn("srun --pty bash --norc".split())' <typed >screen
for wanted in again:100 tare-trace.3:1 tare-trace.4:10 typed-bare:1 typed-bare/run.2:10; do
    expect_pairs "${wanted%:*}" "${wanted#*:}"
done
expect_ring inner 2
expect_match screen 'again holds an earlier trace'
expect_match screen 'lacks rank 1 of 2'
[ ! -e ran ] || fail 'a command ran although it was refused'
