# shellcheck shell=bash
# Runs the binaries of each platform: those of another CPU under qemu-user, in a Debian tree for that CPU.

check_platforms() {
    local platform
    for platform in "${platforms[@]}"; do
        choose_runner "$platform"
        check_c_archive "$platform"
        check_jar_library "$platform"
    done
}

# Sets `run` to the words that go before a program of this platform, and `java` to its JVM.
choose_runner() {
    local cpu=${1%-*} root
    if [ "$cpu" = "$(uname -m)" ]; then
        run=(env)
        java=java
        [[ $1 = *-gnu ]] || [ -e "/lib/ld-musl-$cpu.so.1" ] ||
            fail "running $1 needs musl. Install it, or leave $1 out of DIST_PLATFORMS."
    else
        command -v "qemu-$cpu" >/dev/null ||
            fail "running $1 needs qemu-$cpu. Install qemu-user, or leave $1 out of DIST_PLATFORMS."
        root=$PWD/target/dist-roots/$cpu
        [ -d "$root" ] || make_root "$cpu" "$root"
        run=("qemu-$cpu" -L "$root")
        java=$(echo "$root"/usr/lib/jvm/java-17-openjdk-*/bin/java)
    fi
}

make_root() {
    local cpu=$1 partial=$2.partial link
    [ "$cpu" = aarch64 ] || fail "put a root file system for $cpu, with Debian's OpenJDK 17, in $2."
    rm -rf "$partial"
    mkdir -p "$partial"
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include=openjdk-17-jre-headless,musl \
        bookworm "$partial"
    # qemu-user would follow an absolute link out of the tree.
    find "$partial" -type l -lname '/*' | while read -r link; do
        ln --symbolic --relative --force --no-dereference "$partial$(readlink "$link")" "$link"
    done
    mv "$partial" "$2"
}

cross_cc() {
    local target=${1%-*}-linux-${1#*-}
    [[ $1 = *-musl ]] || target=$target.$GLIBC_FLOOR
    shift
    "$(zig_folder)/zig" cc -target "$target" -dynamic -O1 -Wall -Wextra -Werror "$@"
}

check_c_archive() {
    local platform=$1 prefix=$scratch/storewatch-$VERSION-linux-$1 compile shared static
    tar --extract --directory="$scratch" --file="$DIST/${prefix##*/}.tar.gz"
    read -ra shared < <(PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --cflags --libs storewatch)
    static=(-I"$prefix/include" "$prefix/lib/libstorewatch.a" -lpthread -ldl -lm -lrt)
    if [ "$platform" = "$(uname -m)-gnu" ]; then
        compile=(cc -Wall -Wextra -Werror)
    else
        compile=(cross_cc "$platform")
        # GCC adds its own unwinder unasked.
        static+=(-lunwind)
    fi

    "${compile[@]}" packaging/checks/rotate.c "${shared[@]}" -Wl,-rpath,"$prefix/lib" -o "$prefix/shared"
    among_stores "$platform: a C program with the shared library" "${run[@]}" "$prefix/shared"
    "${compile[@]}" packaging/checks/rotate.c "${static[@]}" -o "$prefix/static"
    among_stores "$platform: a C program with the static library" "${run[@]}" "$prefix/static"
    check_command "$platform: the command" "${run[@]}" "$prefix/bin/storewatch"

    if readelf --wide --dyn-syms "$prefix/lib/libstorewatch.so" | grep JNI_OnLoad; then
        fail "the C library of $platform exports JNI_OnLoad."
    fi
}

check_jar_library() {
    local platform=$1 folder=$scratch/jar-$1
    if [[ $platform = *-gnu ]]; then
        build_maven_project
        among_stores "$platform: the core jar in a JVM" "${run[@]}" "$java" "${rotate_in_java[@]}"
    else
        # Debian has no JVM for musl, so C stands in for it.
        unzip -q -j -d "$folder" "$CORE.jar" "META-INF/native/storewatch/linux-$platform/libstorewatch.so"
        cross_cc "$platform" packaging/checks/load.c -o "$folder/load"
        cross_cc "$platform" -shared -Iinclude packaging/checks/rotate.c -o "$folder/rotate.so"
        among_stores "$platform: the library of the jars, loaded from C" \
            "${run[@]}" "$folder/load" "$folder/libstorewatch.so" "$folder/rotate.so"
    fi
}

# The guard of `make dist` must itself be able to fail.
check_floor() {
    local zig
    zig=$(zig_folder)/zig
    echo 'long getrandom(void *, unsigned long, unsigned); long use(void *p) { return getrandom(p, 1, 0); }' \
        >"$scratch/new.c"
    "$zig" cc -target x86_64-linux-gnu.2.28 -O1 -shared "$scratch/new.c" -o "$scratch/versioned.so"
    "$zig" cc -target "x86_64-linux-gnu.$GLIBC_FLOOR" -O1 -shared "$scratch/new.c" -o "$scratch/unversioned.so"
    require_refusal x86_64-gnu versioned.so "needs glibc 2.25"
    require_refusal x86_64-gnu unversioned.so "needs getrandom"
    require_refusal x86_64-musl versioned.so "needs libc.so.6"
    echo "ok: a library that needs more than the floor is refused"
}

require_refusal() {
    local answer
    if answer=$(packaging/require-portable "$1" "$scratch/$2" 2>&1) || [[ $answer != *"$3"* ]]; then
        fail "$2 was not refused for $1 with \"$3\". The answer was: $answer"
    fi
}
