# shellcheck shell=bash
# For the test scripts. Each keeps the output of the server that it starts in $work/server.log.

fail() {
    echo "$*" >&2
    exit 1
}

eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        [ $SECONDS -lt $deadline ] || fail "never true: $*; the server said: $(cat "${work:?}/server.log")"
        sleep 0.02
    done
}
