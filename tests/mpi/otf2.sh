#!/bin/bash
# What Scalasca needs of an OTF2 archive, and what else that says about MPI and OpenMP.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need otf2-print otf2-marker
need_built otf2 gomp

compile openmpi hybrid -fopenmp "$SOURCE/tests/mpi/otf2.c"
OMP_WAIT_POLICY=passive tare record -o trace -e net:lo:rx_bytes -- \
    timeout 120 mpirun.openmpi --oversubscribe -n 2 ./hybrid
tare export --format otf2 -o otf2 trace 2>err
expect_match err 'spans beside OpenMP are markers.*: 2; --verbose'
otf2-print -Werror otf2/traces.otf2 | tr -s ' ' >events
otf2-print -Werror -G otf2/traces.otf2 | tr -s ' ' >definitions

# parts FILE REGEX REPLACEMENT: the matching lines, rewritten and joined by commas.
parts() { sed -nE "s/^$2.*/$3/p" "$1" | paste -sd,; }
# counted FILE REGEX REPLACEMENT: the same, each once with its count.
counted() { sed -nE "s/^$2.*/$3/p" "$1" | sort | uniq -c | awk '{ $1 = $1; print }' | paste -sd,; }

# Scalasca has a process for each group and a thread for each location, so a sampler must be
# neither, nor a span beside a team.
expect groups '0 rank 0,1 rank 1' "$(parts definitions 'LOCATION_GROUP ([0-9]+) Name: "([^"]*)"' '\1 \2')"
expect locations '2 CPU_THREAD 0,2 CPU_THREAD 1' "$(counted definitions 'LOCATION .*Type: (\w+),.*<([0-9]+)>' '\1 \2')"
expect_match definitions '^METRIC_INSTANCE 1 Class: 0, Recorder: .*<0>, Scope: SYSTEM_TREE_NODE'
expect samples "$(tare report --json trace | jq '.counters[0].samples | select(. > 0)')" "$(grep -c '^METRIC 0 .*Metric: 1,' events)"
otf2-marker otf2/traces.otf2 | tr -s ' ' >markers
expect_match markers '^MARKER_DEF Group: "spans", Category: "job"'
expect spans "2 $(column job total_ns trace)" "$(awk '/^MARKER .*"id 7"/ { count++; sum += $5 } END { print count, sum }' markers)"

expect 'files of MPI calls' '12 "MPI"' "$(counted definitions 'REGION .*Paradigm: MPI.*File: ([^ ]*)' '\1')"
for pair in Send:POINT2POINT Barrier:BARRIER Ibcast:COLL_ONE2ALL Iallreduce:COLL_ALL2ALL Reduce:COLL_ALL2ONE Wait:FUNCTION; do
    expect_match definitions "^REGION .*Aka. \"MPI_${pair%:*}\".*Role: ${pair#*:},"
done
line_of() { grep -nm1 "$1" "$SOURCE/tests/mpi/otf2.c" | cut -d: -f1; }
expect_match <(grep -A1 '^ENTER .*"MPI_Send"' events) "SOURCE_CODE_LOCATION; \"otf2.c:$(line_of MPI_Send)\""

# Scalasca aborts at the creation of a handle, and at a broadcast with no root.
expect collectives '2 BARRIER MPI_COMM_WORLD NONE,2 REDUCE MPI_COMM_WORLD 1' \
    "$(counted events 'MPI_COLLECTIVE_END .*Operation: (\w+), Communicator: "([^"]*)".*Root: (\w+)' '\1 \2 \3')"
expect 'begins of collectives' 4 "$(grep -c ^MPI_COLLECTIVE_BEGIN events)"
IFS=, read -r first second < <(parts events 'NON_BLOCKING_COLLECTIVE_REQUEST 0 .*Request: ([0-9]+)' '\1')
[ "$first" != "$second" ] || fail 'two collectives have one request'
expect 'immediate collectives' "ALLREDUCE NONE 4 4 $second,BCAST 1 0 8 $first" "$(parts events \
    'NON_BLOCKING_COLLECTIVE_COMPLETE 0 .*Operation: (\w+),.*Root: (\w+).*Sent: (\w+), Received: (\w+), Request: (\w+)' \
    '\1 \2 \3 \4 \5')"

# Scalasca takes a wait from the times at which the two calls were entered.
expect 'the late sender' "$(tare report --ranks --json trace | jq '.ranks[1].late_sender_ns')" \
    "$(awk '/^ENTER .*"MPI_Send"/ { send = $3 } /^ENTER .*"MPI_Recv"/ { receive = $3 }
        END { print (send > receive ? send - receive : 0) }' events)"

# nesting LOCATION: its regions and teams up to the first barrier of MPI.
nesting() {
    sed -nE "/^ENTER $1 .*MPI_Barrier/q; s/^ENTER $1 .*Region: \"(omp:)?(\w+).*/\2(/p; s/^LEAVE $1 .*/)/p
        s/^THREAD_(\w+) $1 .*/ \1 /p" events | tr -d '\n' | xargs
}
team='TEAM_BEGIN implicit_task(barrier()parallel(implicit_task(barrier()))barrier()) TEAM_END'
fork="teams(parallel( FORK $team JOIN ))"
expect 'a master' "hybrid(MPI_Init_thread()$fork$fork" "$(nesting 0)"
expect 'a worker, with no region around its teams' "$team $team" "$(nesting 1)"
expect 'the end of the program' hybrid "$(parts <(grep '^LEAVE 0 ' events | tail -1) '.*Region: "(\w+)"' '\1')"
expect forks '4 2' "$(counted events 'THREAD_FORK .*Threads: ([0-9]+)' '\1')"
expect teams '1 0 1,1 2 3' "$(counted definitions 'GROUP .*COMM_GROUP, Paradigm: OPENMP.* 2 Members: .*<([0-9]+)>\), .*<([0-9]+)>' '\1 \2')"

# Scalasca's threads all meet at the regions of these names, which a team of one must not have.
expect 'regions of teams' "barrier BARRIER $(line_of 'omp barrier'),implicit barrier IMPLICIT_BARRIER $(line_of 'num_threads(2)'),parallel PARALLEL $(line_of 'num_threads(2)')" \
    "$(parts definitions 'REGION .*Aka. "!.omp ([a-z ]+) @.*Role: (\w+),.*File: "otf2.c".*Begin: ([0-9]+)' '\1 \2 \3')"
expect 'regions that are never entered' "$(grep -c '^REGION ' definitions)" "$(grep -o '^ENTER .*' events | awk '{ print $NF }' | sort -u | wc -l)"

tare export --format otf2 --verbose -o whole trace 2>err
expect 'notices with --verbose' '' "$(cat err)"
otf2-print -Werror whole/traces.otf2 | tr -s ' ' >events
expect 'all regions' '2 job,2 omp:thread' "$(counted events 'ENTER .*Region: "(job|omp:thread)"' '\1')"
expect_match events '^ENTER .*"omp:idle"'
expect 'all collectives' '2 BARRIER,2 BCAST,6 CREATE_HANDLE,2 DESTROY_HANDLE,2 REDUCE' \
    "$(counted events 'MPI_COLLECTIVE_END .*Operation: (\w+)' '\1')"

compile openmpi plain -Wno-unknown-pragmas "$SOURCE/tests/mpi/otf2.c"
launch openmpi 2 tare record -o ranks -- ./plain
tare export --format otf2 -o ranks.otf2 ranks
expect 'spans of ranks without OpenMP' 2 "$(otf2-print -Werror ranks.otf2/traces.otf2 | grep -c '^ENTER .*"job"')"

# A part of the trace is an archive too.
tare export --format otf2 -o part --rank 1 --name 'omp:*' trace
otf2-print -Werror -A part/traces.otf2 | tr -s ' ' >events
expect 'teams of a part' '2 BEGIN 2,2 BEGIN 3,2 END 2,2 END 3' "$(counted events 'THREAD_TEAM_(\w+) ([0-9]+)' '\1 \2')"
expect_match events '^COMM 0 Name: "MPI_COMM_WORLD"'

# It is long enough for a window to skip some of its file.
cat >team.c <<'END'
int main(void) {
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 3000; i++) {
#pragma omp barrier
    }
}
END
build "$CC" team -fopenmp team.c
OMP_WAIT_POLICY=passive tare record -o alone -- ./team
moment=$(tare export alone | jq '[.traceEvents[] | select(.name | startswith("omp:barrier")).ts] | sort[5000] | floor')
tare export --format otf2 -o window --from "${moment}us" alone
otf2-print -Werror window/traces.otf2 | tr -s ' ' >events
expect 'a team that began before the window' '1 FORK,1 JOIN,2 TEAM_BEGIN,2 TEAM_END' "$(counted events 'THREAD_(\w+)' '\1')"

OMP_WAIT_POLICY=passive tare record -o script -- \
    sh -c './team && timeout 120 mpirun.openmpi --oversubscribe -n 2 ./hybrid'
tare export --format otf2 -o job --rank 0-1 script
otf2-print -Werror -G job/traces.otf2 | tr -s ' ' >definitions
expect 'the ranks of a script' 'rank 0,rank 1' "$(parts definitions 'LOCATION_GROUP [0-9]+ Name: "([^"]*)"' '\1')"
