# shellcheck shell=bash
# The stores that rotate.c and Rotate.java expect.

make_stores() {
    local folder=$scratch/stores
    mkdir "$folder"
    echo changeit >"$folder/password"
    keytool -genkeypair -alias server -dname CN=first -keyalg EC \
        -keystore "$folder/store.p12" -storepass changeit 2>"$scratch/keytool.log"
    keytool -genkeypair -alias server -dname CN=second -keyalg RSA \
        -keystore "$folder/second.p12" -storepass changeit 2>"$scratch/keytool.log"
    head --bytes=500 "$folder/second.p12" >"$folder/cut.p12"
}

# among_stores WHAT COMMAND...: runs the command in a fresh copy of the stores, and shows its output if it fails.
among_stores() {
    local what=$1 folder
    shift
    [ -d "$scratch/stores" ] || make_stores
    folder=$(mktemp --directory --tmpdir="$scratch")
    cp "$scratch"/stores/* "$folder"
    (cd "$folder" && "$@") >"$scratch/output" 2>&1 || fail "$what failed:"$'\n'"$(cat "$scratch/output")"
    echo "ok: $what"
}

# check_command WHAT COMMAND...: the storewatch command accepts a good store and refuses a bad one.
check_command() {
    local what=$1
    shift
    among_stores "$what" accepts_and_refuses "$@"
}

accepts_and_refuses() {
    local status=0
    "$@" check --key-store cut.p12 --password-file password || status=$?
    [ "$status" = 1 ] &&
        [ "$("$@" --version)" = "storewatch $VERSION" ] &&
        "$@" check --key-store second.p12 --password-file password | grep CN=second
}
