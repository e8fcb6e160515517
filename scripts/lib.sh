# shellcheck shell=bash
# What the scripts share: finding or installing their tools. Sourced, not run.

set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/velu
cd "$ROOT"

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 2; }
have() { command -v "$1" >/dev/null 2>&1; }

# The exit status of a check that could not run.
SKIPPED=77

# note_skip WHY [processor]: reports that part of a check did not run, for scripts/test to list.
note_skip() {
    printf 'SKIPPED %s\n' "$1" >&2
    printf '%s\t%s\n' "${2:-missing}" "$1" >>"${VELU_SKIPS:-/dev/null}"
}

# skip WHY [processor]: ends a check that cannot run.
skip() { note_skip "$@"; exit "$SKIPPED"; }

# lacking WHY: a tool cannot be had. That skips a check, and is an error in any other script.
lacking() { if [ -n "${VELU_SKIPS:-}" ]; then skip "$1"; else die "$1"; fi; }

# alone COMMAND ARGUMENT...: runs a command that two checks must not run at once.
alone() {
    mkdir -p "$TARGET_DIR"
    (
        if have flock; then flock 9; fi
        "$@"
    ) 9>"$TARGET_DIR/$1.lock"
}

# need COMMAND:PACKAGE...: installs the Debian packages whose commands are missing.
need() {
    local pair missing=()
    for pair; do have "${pair%%:*}" || missing+=("${pair#*:}"); done
    [ ${#missing[@]} -eq 0 ] || install_packages "${missing[@]}"
}

install_packages() { alone apt_install "$@"; }

apt_install() {
    local sudo=() advice="run: sudo apt-get install $*"
    have apt-get || lacking "please install your system's equivalent of these Debian packages: $*"
    if [ "$(id -u)" -ne 0 ]; then
        { have sudo && { [ -t 0 ] || sudo -n true 2>/dev/null; }; } || lacking "some packages are missing; $advice"
        sudo=(sudo)
    fi
    say "installing $*"
    "${sudo[@]}" apt-get update -qq >&2 || true
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2 9>&- ||
        lacking "the installation failed; $advice"
}

need_rust() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    have cargo || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    have cargo || die "Rust $wanted or later is missing; run this, then try again:
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y"
    found=$(rustc --version | cut -d' ' -f2)
    [ "$(printf '%s\n' "$wanted" "$found" | sort -V | head -n 1)" = "$wanted" ] ||
        die "Rust $found is older than $wanted; run \`rustup update stable\`, or get rustup from https://rustup.rs"
    need cc:build-essential
}

# need_component COMMAND:COMPONENT: adds a component of Rust's if `cargo COMMAND` is missing.
need_component() {
    cargo "${1%:*}" --version >/dev/null 2>&1 || rustup component add "${1#*:}" ||
        lacking "Rust's ${1#*:} cannot be installed"
}

need_qemu() { need qemu-system-arm:qemu-system-arm qemu-system-riscv32:qemu-system-misc; }

# What the feature `seal` builds with.
need_seal() {
    need c++:g++ cmake:cmake make:make
    [ -n "${LIBCLANG_PATH:-}" ] || ! have apt-get || compgen -G '/usr/lib/llvm-*/lib/libclang.so' >/dev/null ||
        install_packages libclang-dev
    export CMAKE_TOOLCHAIN_FILE=$ROOT/scripts/seal.cmake
}

# make_venv FOLDER
make_venv() {
    need python3:python3
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv python3-dev
    python3 -m venv "$1"
}

# Installs the benchmarks' peer, highctidh's assembly build, and sets VELU_PEER.
need_peer() {
    local peer=$TARGET_DIR/peer bits
    if ! "$peer/bin/python" -c 'import highctidh' 2>/dev/null; then
        say "building highctidh"
        make_venv "$peer"
        # Its wheels, and its default build, are portable C at a quarter of the speed.
        HIGHCTIDH_PORTABLE=0 "$peer/bin/pip" install -q --no-cache-dir --no-binary highctidh highctidh >&2 ||
            lacking "highctidh cannot be installed from PyPI"
    fi
    if [ "$(uname -m)" = x86_64 ]; then
        for bits in 512 1024 2048; do
            objdump -d "$peer"/lib/python*/site-packages/highctidh_"$bits"*.so | grep mulx >/dev/null ||
                die "highctidh was built without its assembly; remove $peer and try again"
        done
    fi
    export VELU_PEER=$peer/bin/python
}

# install_from_pypi FOLDER PACKAGE...: makes an environment that has them.
install_from_pypi() {
    make_venv "$1"
    "$1/bin/python" -m pip install -q --disable-pip-version-check "${@:2}" >&2 ||
        lacking "${2%%==*} cannot be installed from PyPI"
}

# Installs what scripts/chip runs on, and sets CHIP_PYTHON. Unicorn is under the GPL, so it is a tool
# for tests, and nothing that Velu ships links it.
need_unicorn() {
    need cc:build-essential
    CHIP_PYTHON=$(realpath -m "$TARGET_DIR/chip")/bin/python
    "$CHIP_PYTHON" -c 'import elftools, unicorn' 2>/dev/null ||
        alone install_from_pypi "$TARGET_DIR/chip" unicorn==2.1.4 pyelftools==0.33
}

# Installs the solver that scripts/prove uses, and sets PROVER_PYTHON.
need_z3() {
    PROVER_PYTHON=$(realpath -m "$TARGET_DIR/prover")/bin/python
    "$PROVER_PYTHON" -c 'import z3' 2>/dev/null ||
        alone install_from_pypi "$TARGET_DIR/prover" z3-solver==5.5.0.0
}

# need_npm_project FOLDER: installs its packages, lints it and checks its types, and sets NPM_PROJECT.
# That is a copy, so that the packages stay out of the source tree.
need_npm_project() {
    need node:nodejs npm:npm
    NPM_PROJECT=$TARGET_DIR/${1##*/}
    mkdir -p "$NPM_PROJECT"
    rm -f "$NPM_PROJECT"/*.js
    cp -R "$1/." "$NPM_PROJECT"
    (
        cd "$NPM_PROJECT"
        npm ci --silent --prefer-offline || lacking "the packages of $1 cannot be installed from npm"
        node_modules/.bin/biome lint --error-on-warnings ./*.js
        node_modules/.bin/tsc
    )
}

# python_tool NAME ARGUMENT...: runs a tool from PyPI.
python_tool() {
    local tools=$TARGET_DIR/python-tools
    [ -x "$tools/bin/pip" ] || make_venv "$tools"
    [ -x "$tools/bin/$1" ] || "$tools/bin/pip" install -q "$1" >&2 || lacking "$1 cannot be installed from PyPI"
    "$tools/bin/$1" "${@:2}"
}

# Where a target's `core` is built when rustup cannot supply it.
sysroot() { echo "$CACHE/sysroot-$(rustc --version | cut -d' ' -f2)"; }

has_target() { [ -d "$(rustc --print target-libdir --target "$1")" ]; }

need_target() { alone add_target "$1"; }

add_target() {
    has_target "$1" || [ -d "$(sysroot)/lib/rustlib/$1/lib" ] ||
        { have rustup && rustup target add "$1" >/dev/null 2>&1; } || build_sysroot "$1"
}

build_sysroot() {
    local target=$1 work library
    work=$(sysroot)/work
    library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
    if [ ! -d "$library" ]; then
        library=$work/source/lib/rustlib/src/rust/library
        [ -d "$library" ] || have micromamba || lacking "the target $target is missing; run: rustup target add $target"
        [ -d "$library" ] || micromamba create -q -y -p "$work/source" -c conda-forge --no-deps \
            "rust-src=$(rustc --version | cut -d' ' -f2)" >&2 || lacking "the target $target is missing; run: rustup target add $target"
    fi
    say "rustup cannot supply $target, so its core library is built from source, once"
    mkdir -p "$work/empty/src"
    printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' >"$work/empty/Cargo.toml"
    echo '#![no_std]' >"$work/empty/src/lib.rs"
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library \
        RUSTFLAGS="-Cembed-bitcode=yes -Zforce-unstable-if-unmarked" \
        cargo build -q --release --manifest-path "$work/empty/Cargo.toml" --target-dir "$work/target" \
        --target "$target" -Zbuild-std=core,alloc -Zbuild-std-features=compiler-builtins-mem
    # Renamed into place last, so that an interrupted build is not mistaken for a finished one.
    local libraries
    libraries=$(sysroot)/lib/rustlib/$target/lib
    mkdir -p "$libraries.new"
    find "$work/target/$target/release/deps" \( -name '*.rlib' -o -name '*.rmeta' \) ! -name 'libempty-*' \
        -exec cp {} "$libraries.new" \;
    mv "$libraries.new" "$libraries"
}

# Always these targets: with any others, the dependencies' features differ and they are built again.
# shellcheck disable=SC2120  # few callers have options for cargo
build_host() { cargo build -q --locked --workspace --all-targets "$@"; }

# Builds what `cargo test` needs. Whatever cannot be had, the tests that need it report as skipped.
prepare_tests() {
    need_rust
    need openssl:openssl python3:python3
    need_qemu || [ $? -eq "$SKIPPED" ]
    have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null ||
        install_packages postgresql || [ $? -eq "$SKIPPED" ]
    [ "$(uname -s)" != Linux ] || PATH=$PATH:/usr/sbin need haproxy:haproxy pgbouncer:pgbouncer \
        faketime:faketime strace:strace prlimit:util-linux || [ $? -eq "$SKIPPED" ]
    scripts/firmware &
    trap wait EXIT
    build_host
    wait $! || [ $? -eq "$SKIPPED" ]
}

# sources PATTERN: the project's files that have such a name.
sources() { find . \( -name target -o -name .git \) -prune -o -name "$1" -print; }

# The commit whose interface is frozen.
RELEASE=803e2ec

# unpack_release FOLDER: puts that commit's files there.
unpack_release() {
    git cat-file -e "$RELEASE^{commit}" 2>/dev/null ||
        lacking "this copy has no commit $RELEASE; in a shallow clone, run: git fetch --unshallow"
    rm -rf "$1"
    mkdir -p "$1"
    git archive "$RELEASE" | tar -x -C "$1"
}

all_boards() {
    local config
    for config in boards/*/.cargo/config.toml; do basename "${config%/.cargo/*}"; done
}

board_target() { sed -n 's/^target = "\(.*\)"/\1/p' "boards/$1/.cargo/config.toml"; }

# board_cargo BOARD COMMAND ARGUMENT...: runs cargo in a board's folder, with the profile in BOARD_PROFILE
# or else the release's.
board_cargo() {
    local board=$1 command=$2 target config=()
    shift 2
    target=$(board_target "$board")
    need_target "$target"
    has_target "$target" || config=(--config "target.\"$target\".rustflags=['--sysroot', '$(sysroot)']")
    # RUSTFLAGS would replace the board's own flags.
    (cd "boards/$board" && env -u RUSTFLAGS CARGO_TARGET_DIR="$TARGET_DIR/boards" \
        cargo "$command" "${config[@]}" --locked --profile "${BOARD_PROFILE:-release}" "$@")
}
