# shellcheck shell=bash
# A real `velu serve`, for the scripts that log in to one. Sourced after lib.sh.

# Sets SCRATCH to a temporary folder. It goes when the script ends, as does any process in `helper_pids`.
make_scratch() {
    SCRATCH=$(mktemp -d)
    helper_pids=()
    trap 'kill "${helper_pids[@]}" 2>/dev/null; wait; rm -rf "$SCRATCH"' EXIT
}

# listen OPTION...: starts a server that is built, and sets SERVER to its address. Its output is `events`.
listen() {
    : >"$SCRATCH/events"
    "$TARGET_DIR/debug/velu" serve --data "$SCRATCH/data" "$@" >"$SCRATCH/events" &
    helper_pids+=($!)
    await_event '"listening"'
    # shellcheck disable=SC2034  # for the caller
    SERVER=$(sed -n 's/.*"address":"\([^"]*\)".*/\1/p' "$SCRATCH/events")
}

# All of that, on loopback and with open registration.
start_server() {
    build_host
    make_scratch
    listen --listen 127.0.0.1:0 --open-registration
}

# start_echo_server OPTION...: the same, with a backend that echoes every message but a few.
# shellcheck disable=SC2120  # few callers have options
start_echo_server() {
    need python3:python3
    build_host
    make_scratch
    python3 tests/scripts/moody_backend.py >"$SCRATCH/backend" 2>/dev/null &
    helper_pids+=($!)
    await_line "$SCRATCH/backend" ""
    listen --listen 127.0.0.1:0 --open-registration --forward "http://127.0.0.1:$(cat "$SCRATCH/backend")/" "$@"
}

# await_event TEXT: waits until the server has reported an event that contains the text.
await_event() { await_line "$SCRATCH/events" "$1"; }

# await_line FILE TEXT
await_line() {
    local try
    for ((try = 0; try < 600; try++)); do
        ! grep -sqF "$2" "$1" || return 0
        sleep 0.1
    done
    die "the server did not report $2"
}

# logs_in COMMAND...: the right password gives the server's session, and a wrong one is denied.
logs_in() {
    local session status=0
    session=$("$@" <<<"correct horse")
    await_event "\"session\":\"$session\""
    "$@" <<<"wrong horse" 2>"$SCRATCH/error" || status=$?
    { [ "$status" -eq 1 ] && grep -q "wrong user name or password" "$SCRATCH/error"; } ||
        die "$1 did not report a wrong password"
}

C_FLAGS=(-std=c99 -O1 -Wall -Wextra -pedantic -Werror)

# build_c_program TREE PROGRAM: builds it with that tree's header, into the scratch folder.
build_c_program() {
    cc "${C_FLAGS[@]}" -I"$1/firmware/c/include" "$1/$2.c" "$TARGET_DIR/debug/libvelu_c.a" \
        -lpthread -ldl -lm -o "$SCRATCH/${2##*/}"
}

# try_c_programs TREE: builds a tree's C programs with its header, and registers alice with them.
try_c_programs() {
    build_c_program "$1" firmware/c/tests/misuse
    build_c_program "$1" examples/c/login
    "$SCRATCH/misuse"
    "$SCRATCH/login" register "${SERVER%:*}" "${SERVER##*:}" alice <<<"correct horse"
    logs_in "$SCRATCH/login" login "${SERVER%:*}" "${SERVER##*:}" alice
}

# try_rust_programs FOLDER: logs alice in with the programs last built from an examples/rust. The
# folder has the host's example `sensor_service`.
try_rust_programs() {
    logs_in "$TARGET_DIR/examples/debug/blocking" "$SERVER" alice
    logs_in "$TARGET_DIR/examples/debug/async" "$SERVER" alice

    "$1/sensor_service" 127.0.0.1:0 "$SCRATCH/data" >"$SCRATCH/readings" &
    helper_pids+=($!)
    await_line "$SCRATCH/readings" "listening on"
    "$TARGET_DIR/examples/debug/sensor" "$(sed 's/.* //' "$SCRATCH/readings")" alice <<<"correct horse"
    await_line "$SCRATCH/readings" '"alice" reads 21.5 degrees'
}
