#!/bin/bash
# Release 1.0 records other people's programs. Today's report and exports give the same calls and times.
# shellcheck source=tests/release/support.sh
. "${SOURCE:?run this through make}/tests/release/support.sh"
need lmp gm mpirun otf2-print babeltrace2
need_built otf2
old_tare=$released/bin/tare

printf '%s\n' 'units lj' 'lattice fcc 0.8442' 'region box block 0 5 0 5 0 5' 'create_box 1 box' 'create_atoms 1 box' \
    'mass 1 1' 'velocity all create 1.44 1' 'pair_style lj/cut 2.5' 'pair_coeff 1 1 1 1' 'fix 1 all nve' 'run 20' >melt
mpi 2 "$old_tare" record -o lammps -e 'net:lo:?x_bytes' -- lmp -in melt -screen none
"$old_tare" record -o picture -- gm convert -size 300x300 gradient:red-blue -swirl 90 -blur 0x3 picture.ppm
(($(column '' messages --traffic lammps) > 100)) || fail 'LAMMPS has sent too few messages'
(($(column 'omp:parallel.*' calls picture) > 2)) || fail 'GraphicsMagick has too few parallel regions'

# both FILTER ARGUMENT...: leaves what the two commands print, through FILTER, in the files old and new.
both() {
    "$old_tare" "${@:2}" | $1 >old
    tare "${@:2}" | $1 >new
    [ -s old ] || fail "release 1.0 prints nothing for ${*:2}"
}

# Release 1.0 put a barrier's figures partly under each thread's name for it, and left some of them out.
without_barriers() { jq 'del(.barriers)'; }
# Release 1.0 counted a late partner in MPI_Sendrecv as a late receiver.
waits_for_messages() { jq -c '[.ranks[]? | .late_sender_ns + .late_receiver_ns]'; }
without_messages() { grep -v '"cat":"message"\|"name":"version"'; }
# regions_in ARCHIVE: each begin and end with its time. Locations are numbered freely.
regions_in() { otf2-print "$1/traces.otf2" | awk '/^(ENTER|LEAVE|MPI_I?(SEND|RECV)) / { print $1, $3 }' | sort; }

for trace in lammps picture; do
    both without_barriers report --flat --tree --threads --counters --openmp --ranks --traffic --json $trace
    # It also counted the skew at MPI_Init and MPI_Finalize as a collective wait, and rounded corrected_ns otherwise.
    same_tables old new late_sender_ns late_receiver_ns collective_wait_ns corrected_ns
    expect 'corrected times' true "$(jq -s '[map([.. | .corrected_ns? | numbers]) | transpose[] | .[0] - .[1] | fabs] | max <= 1' old new)"
    both waits_for_messages report --ranks --json $trace
    expect 'waits for messages' true "$(jq -s '[transpose[] | .[0] - .[1] | fabs] | (max // 0) <= 1' old new)"
    expect 'waits in barriers' true "$(tare report --openmp --json $trace | jq '
        ([0, .barriers[]?.wait_ns] | add) - ([0, .openmp[]?.barrier_wait_ns] | add) | fabs < 100')"

    for format in chrome paje folded; do
        both without_messages export --format $format $trace
        cmp old new || fail "the $format export of $trace has changed: $(diff old new | head)"
    done
    "$old_tare" export --format ctf -o $trace.old.ctf $trace
    tare export --format ctf -o $trace.new.ctf $trace
    cmp <(babeltrace2 --clock-cycles $trace.old.ctf) <(babeltrace2 --clock-cycles $trace.new.ctf)
    # Only with --verbose has it the idle times of OpenMP's workers, which Scalasca refuses.
    "$old_tare" export --format otf2 -o $trace.old.otf2 $trace
    tare export --verbose --format otf2 -o $trace.new.otf2 $trace
    regions_in $trace.old.otf2 >old
    expect_match old '^ENTER [0-9]'
    expect "events that the OTF2 of $trace has lost" '' "$(regions_in $trace.new.otf2 | comm -23 old - | head)"
done
