#!/bin/bash
# One installation finds the MPI that a process has loaded, however it came, and brings none itself.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need mpifort.openmpi mpifort.mpich
/usr/bin/python3 -c 'import mpi4py' || skip 'mpi4py is not installed'

expect 'MPI libraries in a serial program' libtare-mpi.so \
    "$(tare record -o serial -- cat /proc/self/maps 2>err | grep -o 'lib[a-z-]*mpi[a-z_-]*\.so' | sort -u)"

cat >ring.c <<'END'
#include <mpi.h>
int main(void)
{
    int rank, data = 0;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Sendrecv_replace(&data, 1, MPI_INT, !rank, 0, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
END
cat >tool.c <<'END'
#include <mpi.h>
#include <stdio.h>
int MPI_Finalize(void)
{
    PMPI_Barrier(MPI_COMM_WORLD);
    fputs("tool\n", stdout);
    return PMPI_Finalize();
}
END
cat >ring.F90 <<'END'
program ring
#if BINDING == 1
  include 'mpif.h'
#elif BINDING == 2
  use mpi
#else
  use mpi_f08
#endif
  integer :: rank, data, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Sendrecv_replace(data, 1, MPI_INTEGER, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, &
                            MPI_STATUS_IGNORE, error)
  call MPI_Finalize(error)
end program
END
"$CC" -o loader "$SOURCE/tests/mpi/loader.c"

# expect_ring NAME OUTPUT COMMAND...
expect_ring() {
    launch "$family" 2 tare record -o "$family-$1" -- "${@:3}" >out 2>&1 || fail "$family-$1: $(cat out)"
    expect "output of $family-$1" "$2" "$(xargs <out)"
    expect_traffic "$family-$1" '0,1,1,4 1,0,1,4'
}

for family in openmpi mpich; do
    compile $family ring ring.c
    expect_ring script '' sh -c './ring; true'
    compile $family ring.so -shared -fPIC ring.c
    expect_ring local '' ./loader ./ring.so

    compile $family libtool.so -shared -fPIC tool.c
    compile $family with-tool ring.c -L. -ltool -Wl,-rpath,"$PWD"
    expect_ring shared-tool 'tool tool' ./with-tool
    expect 'calls beside a tool' 'Finalize:2 Init:2 Sendrecv_replace:2' "$(calls $family-shared-tool)"
    compile $family with-tool ring.c tool.c
    expect_ring static-tool 'tool tool' ./with-tool

    compile $family linked ring.c -ltare-mpi
    TARE_TRACE=$family-linked launch $family 2 ./linked
    expect_traffic $family-linked '0,1,1,4 1,0,1,4'

    # The linker drops MPI's library from a program whose every symbol the wrappers define.
    barrier=$([ $family = openmpi ] || echo 'MPI_Barrier(MPI_COMM_WORLD);')
    printf '#include <mpi.h>\nint main(void) { MPI_Init(0, 0); %s return MPI_Finalize(); }\n' "$barrier" >only.c
    "mpicc.$family" -o only only.c -Wl,--as-needed,-rpath,"$PREFIX/lib" -L"$PREFIX/lib" -ltare-mpi
    expect "MPI libraries of $family's program" '' "$(ldd only | grep libmpi || true)"
    TARE_TRACE=$family-only launch $family 2 ./only
    expect 'its calls' "${barrier:+Barrier:2 }Finalize:2 Init:2" "$(calls $family-only)"

    for binding in 1 2 3; do
        "mpifort.$family" -DBINDING=$binding -o fortran ring.F90
        expect_ring fortran$binding '' ./fortran
        expect "calls of binding $binding" 'Finalize:2 Init:2 Sendrecv_replace:2' "$(calls $family-fortran$binding)"
    done
done

family=openmpi
expect_ring python '' /usr/bin/python3 -c 'from mpi4py.MPI import COMM_WORLD as world
world.Sendrecv_replace(bytearray(4), 1 - world.rank, 0, 1 - world.rank, 0)'

# Serial stubs, and an MPI of an unknown version, whose handles mean something else.
cat >stubs.c <<'END'
int MPI_Init(int *argc, char ***argv) { return argc || argv; }
int MPI_Bcast(int *data, int count, char type, int root, long comm) { return *data + count + type + root + comm; }
#ifdef SIGN
int SIGN, PMPI_Get_version;
#endif
END
cat >serial.c <<'END'
int MPI_Init(int *, char ***), MPI_Bcast(int *, int, char, int, long);
int main(void) { return MPI_Init(0, 0) || MPI_Bcast(&(int){1}, 20, 3, 400, 5000) != 5424; }
END
for library in 'libmpiseq.so -USIGN' 'libmpi.so.20 -DSIGN=ompi_mpi_comm_world' \
    'libmpi.so.12 -DSIGN=ompi_mpi_comm_world' 'libmpi.so.12 -DSIGN=MPIR_Dup_fn'; do
    read -r soname sign <<<"$library"
    "$CC" -shared -fPIC "$sign" -Wl,-soname,"$soname" -o "$soname" stubs.c
    "$CC" -o other serial.c "./$soname" -Wl,-rpath,"$PWD"
    expect_status 0 tare record --force -o other-trace -- ./other
    expect "notices on $library" 1 "$(grep -c "MPI events .*$soname" err)"
done

# Weak references stay null where only the wrappers would meet them.
cat >weak.c <<'END'
#include <stdio.h>
__attribute__((weak)) int MPI_Barrier(), MPI_Send_c(), PMPI_Session_init();
__attribute__((constructor)) static void look(void)
{
    printf("%d%d%d\n", !!MPI_Barrier, !!MPI_Send_c, !!PMPI_Session_init);
}
int main(void) { return 0; }
END
for case in "000 $CC" '100 mpicc.openmpi' '111 mpicc.mpich'; do
    read -r wanted compiler <<<"$case"
    $compiler -fPIE -pie -Wl,--no-as-needed -o weak weak.c
    $compiler -fPIC -shared -Wl,--no-as-needed,-z,now,-z,relro -o weak.so weak.c
    expect "weak references with $compiler" "$wanted $wanted" \
        "$(tare record --force -o weak-trace -- sh -c './weak; ./loader ./weak.so' 2>err | xargs)"
done

# A plugin keeps its own stubs beside a real MPI, which keeps a call that is made by a jump.
cat >plugins.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
#define CALL(library, name) ((int (*)(void))dlsym(library, name))()
int main(void)
{
    void *serial = dlopen("./serial.so", RTLD_NOW), *parallel = dlopen("./parallel.so", RTLD_NOW);
    CALL(parallel, "start");
    printf("%d ", CALL(serial, "main"));
    printf("%d\n", CALL(parallel, "share"));
    return CALL(parallel, "stop");
}
END
cat >parallel.c <<'END'
#include <mpi.h>
static int data;
int start(void) { return !MPI_Init(0, 0); }
int share(void) { return MPI_Bcast(&data, 1, MPI_INT, 0, MPI_COMM_WORLD); }
int stop(void) { return MPI_Finalize(); }
END
"$CC" -o plugins plugins.c
"$CC" -shared -fPIC -o serial.so serial.c stubs.c
for family in openmpi mpich; do
    compile $family parallel.so -shared -fPIC parallel.c
    expect "plugins under $family" '0 0' "$(launch $family 1 tare record -o $family-plugins -- ./plugins)"
    expect "calls of a plugin of $family" 'Bcast:1 Finalize:1 Init:1' "$(calls $family-plugins)"
done
