#!/bin/bash
# How Python finds the module, and the module in forked processes and MPI ranks.
# shellcheck source=tests/python/support.sh
. "${SOURCE:?run this through make}/tests/python/support.sh"
need mpirun modulecmd
need_built mpi
folder=$(pkg-config --variable=pythondir tare)

recorded() { tare record -fo trace -- "$@" 2>err; }
# shellcheck disable=SC2016
expect "a script's default" default "$(recorded sh -c 'echo "${PYTHONPATH-default}"')"
expect "the user's path" "mine:$folder-fallback" "$(PYTHONPATH=mine recorded printenv PYTHONPATH)"
expect 'what else they offer' 'tare tare.py' "$(ls -I __pycache__ "$folder") $(ls -I __pycache__ "$folder-fallback")"
mkdir tare
for python in "${pythons[@]}"; do
    site=$(PYTHONUSERBASE=$PWD/user "$python" -c 'import site; print(site.getusersitepackages())')
    mkdir -p "$site"
    echo 'owner = "user"' >"$site/tare.py"
    expect 'another module of the name' user \
        "$(PYTHONUSERBASE=$PWD/user recorded "$python" -c 'import tare; print(tare.owner)')"
    expect 'a part of the package' tare._report \
        "$(recorded "$python" -c 'from tare._report import report; print(report.__module__)')"
done
# shellcheck disable=SC2016
env -i PATH=/usr/bin:/bin MODULEPATH="$PREFIX/share/modulefiles" bash -ec \
    'eval "$(modulecmd bash load tare)"; python3 -Bc "from tare import region"'

cat >children.py <<'END'
import multiprocessing, os, sys, tare

@tare.region("task")
def task(number):
    return number

if __name__ == "__main__":
    with tare.region("around fork"), tare.span("span around fork"):
        child = os.fork()
    if not child:
        sys.exit(task(0))
    os.waitpid(child, 0)
    for method in "fork", "spawn", "forkserver":
        with tare.region("pool"), multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(task, range(10)) == list(range(10))
            pool.close()
            pool.join()
    tare.pause()
    task(0)
    tare.resume()
    task(0)
END
for python in "${pythons[@]}"; do
    expect_status 0 tare record -fo trace --no-pthreads -- "$python" children.py
    expect notices '' "$(cat err)"
    expect regions $'around fork 1 0\npool 3 0\ntask 32 0' "$(fields regions '.name, .calls, .unfinished' trace)"
    expect spans 'span around fork 1 0' "$(fields spans '.name, .calls, .unfinished' trace)"
done

mpi 2 tare record -o job -- /usr/bin/python3 -c 'import tare
from mpi4py import MPI
for _ in range(3):
    with tare.region("step"):
        MPI.COMM_WORLD.Barrier()'
fields tree '(.path | join(";")), .calls' job >out
expect_match out '^step 6$'
expect_match out '^step;MPI_Barrier 6$'
