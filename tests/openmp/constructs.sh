#!/bin/bash
# Each OpenMP construct is counted and named, on libgomp and libomp, and from Fortran.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need clang gcc gfortran
program=$SOURCE/tests/openmp/constructs.c

line_of() { grep -n "/\* $1 \*/" "$program" | cut -d: -f1; }
count() { column "$1( .*)?" calls "$trace"; }

for trace in gcc clang; do
    build $trace program -fopenmp "$program"
    expect_status 0 tare record -o $trace -- ./program
    expect stderr '' "$(cat err)"
    extra=0
    [ $trace = gcc ] || extra=1
    expect 'parallel regions' $((12 + extra)) "$(count omp:parallel)"
    expect 'at their line' 10 "$(count "omp:parallel main constructs.c:$(line_of ten)")"
    expect 'implicit tasks' $((24 + extra)) "$(count omp:implicit_task)"
    expect loops 20 "$(count 'omp:loop main')"
    expect barriers 64 "$(count omp:barrier)"
    expect 'critical, locks, single' '20 20 1' "$(count omp:critical) $(count omp:lock) $(count omp:single)"
    expect 'tasks, taskwaits' '176 88' "$(count omp:task) $(count omp:taskwait)"
    expect 'a single has a time' "$extra" "$(tare report --csv $trace | grep -c '^omp:single[^,]*,1,[0-9]')"
    expect masked "$extra" "$(count omp:masked)"
    expect 'own regions' 1000 "$(count cell)"
    expect 'cut short' 0 "$(column '(?!omp:idle|omp:thread).*' unfinished --strict $trace)"
    tare export --format folded $trace >out
    expect_match out '^step;omp:parallel [^;]*;omp:implicit_task [^;]*;omp:loop [^;]* [0-9]+$'
    # Either thread may take every cell.
    expect_match out ';omp:implicit_task [^;]*;omp:loop [^;]*;cell '

    # A sleep is never shorter than it was asked to be.
    [ "$(column omp:idle total_ns $trace)" -ge 1000000000 ] || fail 'the serial sleep is not idle time'
    tare report --openmp --csv $trace | sed -n 2p >worst
    expect_match worst "^omp:parallel main constructs.c:$(line_of planted),1,2,"
    tare compensate $trace -o $trace.compensated >out
    expect compensated 64 "$(column 'omp:barrier.*' calls --strict $trace.compensated)"
    rm program
done

cat >loops.f90 <<'END'
program loops
  integer :: cells(100) = 0
  do step = 1, 3
    !$omp parallel num_threads(2)
    !$omp do schedule(dynamic)
    do i = 1, 100
      cells(i) = cells(i) + 1
    end do
    !$omp task
    call sleep(0)
    !$omp end task
    !$omp end parallel
  end do
end program
END
gfortran -g -w -fopenmp -o loops loops.f90
trace=fortran
tare record -o $trace -- sh -c ./loops 2>err
expect Fortran '3 6 12 6' "$(count omp:parallel) $(count omp:loop) $(count omp:barrier) $(count omp:task)"
tare record --kinds omp-work -o work -- ./loops 2>err
expect 'one kind' 6 "$(column '.*' calls work)"
tare record --keep-libgomp -o kept -- ./loops
expect --keep-libgomp 3 "$(column 'omp:parallel.*' calls kept)"
