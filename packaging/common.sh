# shellcheck shell=bash disable=SC2034
# Shared by the scripts of this folder. make/50-dist.mk runs them, from the root of the project.

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C.UTF-8

GLIBC_FLOOR=2.17
BROKERS=(kafka activemq artemis)
TOOLS=$PWD/target/dist-tools
NATIVE=$PWD/target/dist-native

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
