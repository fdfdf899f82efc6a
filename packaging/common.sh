# shellcheck shell=bash disable=SC2034,SC2153
# Shared by the scripts of this folder. make/50-dist.mk runs them, from the root of the project.

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C.UTF-8

GLIBC_FLOOR=2.17
BROKERS=(kafka activemq artemis)
TOOLS=$PWD/target/dist-tools
NATIVE=$PWD/target/dist-native
WORK=$PWD/target/dist-work
OUT=$WORK/dist

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# A platform is CPU-LIBC, as in the folder names that the Java loader looks for.
triple_of() {
    [[ $1 =~ ^([a-z0-9_]+)-(gnu|musl)$ ]] ||
        fail "\"$1\" is not a platform. Write CPU-gnu or CPU-musl, such as aarch64-gnu."
    echo "${BASH_REMATCH[1]}-unknown-linux-${BASH_REMATCH[2]}"
}

zig_folder() {
    "$TOOLS/bin/python" -c 'import ziglang; print(ziglang.__path__[0])'
}

export ZIG_GLOBAL_CACHE_DIR=$TOOLS/cache ZIG_LOCAL_CACHE_DIR=$TOOLS/cache

# Maven never removes a stale class or library from its target folders, so it gets a fresh copy of the sources.
copy_java_to() {
    mkdir -p "$1"
    tar --create --exclude=target java tests/hosts/java | tar --extract --directory="$1"
}

maven() {
    # shellcheck disable=SC2086 # MVN is a command with options.
    $MVN --quiet "$@"
}

# Sorted this way, named versions such as GLIBC_ABI_DT_RELR come after all the numbered ones.
newest_glibc() {
    readelf --wide --version-info "$1" | sed -n 's/.*Name: GLIBC_\([^ ]*\).*/\1/p' |
        cat - <(echo "$GLIBC_FLOOR") | sort --version-sort | tail -n 1
}

start_dist() {
    rm -rf "$WORK"
    mkdir -p "$OUT" "$WORK/licences"
    cp LICENSE "$WORK/licences"
}

# add_library PLATFORM FILE: has pack_jars put this library into the jars.
add_library() {
    install -D "$2" "$WORK/libraries/linux-$1/libstorewatch.so"
}

# pack_jars PROFILES. The projects are named one by one, because --also-make would add the tests' fixtures.
pack_jars() {
    local broker core=storewatch-core-$VERSION
    copy_java_to "$WORK"
    (
        cd "$WORK"
        maven -P"$1" --projects "$(IFS=,; echo ":storewatch-parent,core,agent,${BROKERS[*]},dist")" package \
            -Dmaven.test.skip -Dnative.libraries="$WORK/libraries" -Ddist.licences="$WORK/licences"
    )
    for broker in "${BROKERS[@]}"; do
        cp "$WORK/java/dist/target/storewatch-$broker-$VERSION.jar" "$OUT"
    done
    cp "$WORK/java/core/target/$core.jar" "$WORK/java/agent/target/storewatch-agent-$VERSION.jar" "$OUT"
    cp "$WORK/java/core/.flattened-pom.xml" "$OUT/$core.pom"
}

# dist/ is replaced whole, so it never mixes the files of two builds.
finish_dist() {
    (cd "$OUT" && sha256sum storewatch-* >SHA256SUMS)
    rm -rf dist
    mv "$OUT" dist
    du -h dist/*
}
