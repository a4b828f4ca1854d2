# shellcheck shell=bash
# Sourced by the scripts that compare tare with release 1.0. The first of them builds that release
# from the repository's history. $released_source and $released are its source and its installation.
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
need git flock autoreconf jq python3
need_built components json
commit=8991307085dc3a5ed88b72c14282bb8e113362b5
released_source=$BUILD/release-1.0
released=$released_source/prefix
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OMPI_MCA_mpi_yield_when_idle=1

[ -e "$SOURCE/.git" ] || skip 'the source is not a clone, so it lacks release 1.0'
git -C "$SOURCE" cat-file -e $commit ||
    skip "this clone lacks release 1.0; if it is shallow, run 'git fetch --unshallow'"

build_release() {
    unset MAKEFLAGS MFLAGS MAKELEVEL PKG_CONFIG_PATH
    rm -rf "$released_source" && mkdir "$released_source" && cd "$released_source" &&
        git -C "$SOURCE" archive $commit | tar -x &&
        autoreconf -i &&
        ./configure --prefix="$released" --with-papi-source="$PAPI_SOURCE" --disable-dependency-tracking CFLAGS=-O0 &&
        make -j"$(nproc)" install &&
        touch installed
}

{
    flock 9
    [ -e "$released_source/installed" ] || (build_release) >build.log 2>&1 9>&- ||
        fail "release 1.0 does not build: $(tail -n 30 build.log)"
} 9>"$released_source.lock"

# with PREFIX COMMAND...: with that installation's commands and package files.
with() {
    PATH=$1/bin:$PATH PKG_CONFIG_PATH=$1/lib/pkgconfig "${@:2}"
}

# same_tables OLD NEW [COLUMN...]: see tables.py.
same_tables() {
    python3 "$SOURCE/tests/release/tables.py" "$@"
}
