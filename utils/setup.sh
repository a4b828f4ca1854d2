# shellcheck shell=bash disable=SC2034
# What utils/quickstart and utils/check share: packages, PAPI's source, and the build.
# PAPI_SOURCE names a PAPI folder or tarball to use in place of Debian's.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$source_dir/build
prefix=$build_dir/prefix
PATH=$PATH:/usr/sbin:/sbin

required_packages=(gcc g++ libc6-dev make autoconf automake libtool pkg-config check libhwloc-dev
    libpfm4-dev)
feature_packages=(libmnl-dev libyajl-dev libdw-dev libomp-dev libopen-trace-format2-dev
    libopenmpi-dev openmpi-bin libzstd-dev zlib1g-dev python3-dev)
test_packages=(gfortran clang libclang-rt-dev mpich libmpich-dev python3-mpi4py gcc-12-source
    libpapi-dev papi-tools strace iproute2 util-linux procps git python3 jq mandoc tmux
    bash-completion qemu-system-x86 busybox-static cpio kmod xz-utils zstd ibverbs-utils
    ibverbs-providers hwloc-nox pajeng otf2-tools babeltrace2 chromium graphicsmagick
    hpcc cmake environment-modules qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    uftrace liblttng-ust-dev lttng-tools slurmctld slurmd slurm-client llvm dwz
    python3-pandas mypy libtrilinos-kokkos-dev lammps libc6-dbg)
# Other builds of Node.js bring their own npm, and conflict with Debian's.
command -v npm >/dev/null || test_packages+=(nodejs npm)

say() {
    printf '\n== %s\n' "$*"
}

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
    mkdir -p "$(dirname "$1")"
    "${@:2}" >"$1" 2>&1 || {
        tail -n 40 "$1" >&2
        die "'${*:2}' failed; all its output is in $1"
    }
}

install_packages() {
    local package missing=() as_root=()
    if ! has_apt; then
        printf '%s\n' "This is not Debian. Have your system's counterparts of these installed:" "  $*"
        return
    fi
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || die "Ask an administrator to run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    # A list that fails to update matters only if the installation then fails.
    "${as_root[@]}" apt-get -qq update || true
    quietly "$build_dir/packages.log" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -y --no-install-recommends install "${missing[@]}"
}

# private_apt FOLDER TYPE ARGUMENT...: apt-get with lists of its own, for the system's repositories.
# It needs no root, and changes nothing outside FOLDER. TYPE starts each line of its sources.list.
private_apt() {
    local folder=$1 type=$2
    local options=(-o "Dir::Etc::SourceList=$folder/sources.list" -o "Dir::Etc::SourceParts=$folder/parts"
        -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder/cache" -o "APT::Sandbox::User=$(id -un)")
    mkdir -p "$folder"/{parts,lists/partial,cache/archives/partial}
    apt-get indextargets --no-release-info --format "$type \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" \
        'Created-By: Packages' | sort -u >"$folder/sources.list"
    # Other people's repositories may have no such list.
    apt-get "${options[@]}" update || true
    (cd "$folder" && apt-get "${options[@]}" "${@:3}")
}

# Sets papi_source and papi_options.
find_papi_source() {
    papi_source=${PAPI_SOURCE-} papi_options=${PAPI_OPTIONS-}
    [ -z "$papi_source" ] || {
        papi_source=$(realpath -e "$papi_source") || die "PAPI_SOURCE names no file or folder"
        return
    }
    has_apt || die "Get a release tarball of PAPI 7, and name it: PAPI_SOURCE=papi-7.1.0.tar.gz $0"
    local folder=$build_dir/papi-source
    if ! compgen -G "$folder/papi_*.orig.tar.?z" >/dev/null; then
        say "Fetching Debian's PAPI source"
        quietly "$build_dir/papi-source.log" private_apt "$folder" deb-src source --download-only papi
        rm -rf "$folder"/{lists,cache}
    fi
    papi_source=$(compgen -G "$folder/papi_*.orig.tar.?z" | tail -n 1)
    # Debian's libpfm4 goes with Debian's PAPI, and saves building the bundled one.
    papi_options="--with-pfm-incdir=/usr/include --with-pfm-libdir=/usr/lib/$(gcc -print-multiarch) $papi_options"
}

# build_tree NAME CONFIGURE-OPTION...: configures build/NAME if anything has changed, and builds it.
build_tree() {
    local tree=$build_dir/$1 recipe
    recipe="${*:2} $(dpkg-query -W 2>/dev/null | cksum)"
    [ -x "$source_dir/configure" ] || quietly "$build_dir/autoreconf.log" autoreconf -i "$source_dir"
    mkdir -p "$tree"
    if [ "$recipe" != "$(cat "$tree/recipe" 2>/dev/null)" ]; then
        (cd "$tree" && quietly "$tree/configure.out" "$source_dir/configure" "${@:2}")
        [ "${*:2}" = "$(sed 's/ [0-9]* [0-9]*$//' "$tree/recipe" 2>/dev/null)" ] ||
            make -s -C "$tree" mostlyclean >/dev/null
        echo "$recipe" >"$tree/recipe"
    fi
    quietly "$tree/make.out" make -C "$tree" -j"$(nproc)"
}

# build_and_install CONFIGURE-OPTION...
build_and_install() {
    find_papi_source
    say "Building tare and PAPI into $prefix"
    build_tree main --prefix="$prefix" --with-papi-source="$papi_source" \
        PAPI_OPTIONS="$papi_options" "$@"
    sed -n '/installs under/,$p' "$build_dir/main/configure.out"
    quietly "$build_dir/main/install.out" make -C "$build_dir/main" install
}
