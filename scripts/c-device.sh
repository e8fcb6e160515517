# shellcheck shell=bash
# The firmware of firmware/c/tests/device, built with CMake and run in QEMU against $SERVER.
# Sourced after lib.sh and server.sh.

need_device_tools() {
    need cmake:cmake make:make arm-none-eabi-gcc:gcc-arm-none-eabi riscv64-unknown-elf-gcc:gcc-riscv64-unknown-elf \
        qemu-system-arm:qemu-system-arm qemu-system-riscv32:qemu-system-misc
}

# choose_chip CHIP: one of m0, m4-FLOAT_ABI, m33-FLOAT_ABI and rv32. Sets what the rest needs.
choose_chip() {
    TOOLS=arm-none-eabi- CHIP_FLASH=0 CHIP_RAM=0x20000000 CHIP_ABI=armv7e-m-fpu
    [[ $1 != *-soft ]] || CHIP_ABI=armv7e-m
    case $1 in
    m0)
        # A Cortex-M0 has the M0+'s instructions, and faults as it does on any other.
        CHIP_FLAGS=-mcpu=cortex-m0plus CHIP_ABI=armv6-m
        QEMU=(qemu-system-arm -machine microbit -global nrf51-soc.sram-size=131072 -global nrf51-soc.flash-size=524288)
        ;;
    m4-*) CHIP_FLAGS="-mcpu=cortex-m4 -mfloat-abi=${1#*-}" QEMU=(qemu-system-arm -machine mps2-an386) ;;
    m33-*)
        CHIP_FLAGS="-mcpu=cortex-m33 -mfloat-abi=${1#*-}" CHIP_FLASH=0x10000000 CHIP_RAM=0x38000000
        QEMU=(qemu-system-arm -machine mps2-an505)
        ;;
    rv32)
        TOOLS=riscv64-unknown-elf- CHIP_FLASH=0x80000000 CHIP_RAM=0x80400000 CHIP_ABI=rv32imc
        CHIP_FLAGS="-march=rv32imc -mabi=ilp32"
        QEMU=(qemu-system-riscv32 -machine virt -bios none -cpu "rv32,a=false,f=false,d=false")
        ;;
    *) die "no chip is called $1" ;;
    esac
}

# configure_device PACKAGE SUITES FLAGS OPTION...: runs CMake for the chosen chip's compiler.
configure_device() {
    rm -rf "$SCRATCH/device"
    cmake -S "$ROOT/firmware/c/tests/device" -B "$SCRATCH/device" -DCMAKE_SYSTEM_NAME=Generic \
        -DCMAKE_C_COMPILER="${TOOLS}gcc" -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY -DCMAKE_C_FLAGS="$3" \
        -DPACKAGE="$1" -DSUITES="$2" -DFLASH="$CHIP_FLASH" -DRAM="$CHIP_RAM" -DSDK="${SDK:-}" \
        -DSTACK="${STACK_BYTES:-98304}" "${@:4}"
}

# build_device PACKAGE SUITES FLAG...: builds the firmware for the chosen chip, and sets IMAGE.
# If SDK is set, that goes through its glue. STACK_BYTES may set the size of its stack, and OPTION be one for CMake.
build_device() {
    configure_device "$1" "$2" "$CHIP_FLAGS ${*:3}" ${OPTION:+"$OPTION"} >"$SCRATCH/cmake.log"
    grep -qx ".* Velu: using the libraries for $CHIP_ABI" "$SCRATCH/cmake.log" || die "CMake did not pick $CHIP_ABI"
    cmake --build "$SCRATCH/device" >/dev/null
    IMAGE=$SCRATCH/device/device
}

# boot SUITE STRETCH NAME OPERATIONS [CODE]: runs it once. That sets INSTRUCTIONS, LONGEST and STACK,
# and checks any message's reply and session against the server's.
# shellcheck disable=SC2034  # for the caller
boot() {
    local -A codes=([default]=1 [isogeny]=2 [rfc9807]=3 [hybrid]=5 [compact]=6 [device]=0 [small]=1) said
    local arguments="${codes[$1]} ${codes[$2]} ${*:3}" name value
    head -c 32 /dev/urandom >"$SCRATCH/seed"
    (cd "$SCRATCH" && timeout 900 "${QEMU[@]}" -nodefaults -display none -icount shift=0,sleep=off -kernel "$IMAGE" \
        -semihosting-config "enable=on,arg=${arguments// /,arg=}" 2>said <>"/dev/tcp/${SERVER/://}" >&0) ||
        die "the firmware for $CHIP_FLAGS failed at '${*:1:4}': $(tail -n 1 "$SCRATCH/said")"
    while IFS='=' read -r name value; do said[$name]=$value; done <"$SCRATCH/said"
    INSTRUCTIONS=$((said[ticks] * 2000000 / said[calibration]))
    LONGEST=$((said[longest] * 2000000 / said[calibration]))
    STACK=$((said[stack]))
    if [[ $4 == *m* ]]; then
        [ "${said[reply]}" = 32312e35 ] || die "the server's echo did not reach the firmware"
        await_event "\"session\":\"${said[session]}\""
    fi
}

stated() { sed -n "s/^#define $1 //p" "$ROOT/firmware/c/include/velu.h"; }

# within CONSTANT ARGUMENT...: boots, needs no more stack than the header's constant, and adds to PEAKS.
within() {
    boot "${@:2}"
    PEAKS+=" $5=$STACK"
    [ "$STACK" -le "$(stated "$1")" ] ||
        die "the firmware for $CHIP_FLAGS took $STACK bytes of stack at '${*:2:4}', which is over $1"
}

# live SUITE LIBRARY: runs every operation of that suite, in a firmware with EVERYTHING. `opus` is hybrid by OPUS.
live() {
    local name=n$((++ACCOUNTS)) small=VELU_CLIENT_STACK_BYTES
    [ "$2" != compact ] || small=VELU_SMALL_STACK_BYTES
    case $1 in
    opus)
        within VELU_CLIENT_STACK_BYTES hybrid device "$name" og
        within VELU_CLIENT_STACK_BYTES hybrid device "$name" olm
        return
        ;;
    default)
        within VELU_STACK_BYTES default device "${name}b" G
        within VELU_STACK_BYTES default device "${name}b" L
        ;&
    isogeny | rfc9807)
        within VELU_STACK_BYTES "$1" device "$name" g
        within VELU_STACK_BYTES "$1" device "$name" btmxc
        return
        ;;
    esac
    within "$small" "$1" small "$name" e "$("$TARGET_DIR/debug/velu" user invite "$name" --suite "$1" --data "$SCRATCH/data")"
    within "$small" "$1" small "$name" "$([ "$1" = compact ] || echo p)ltmx"
    within VELU_SMALL_STACK_BYTES "$1" small "$name" rmx
    within "$small" "$1" small "$name" bc
    within VELU_CLIENT_STACK_BYTES "$1" device "${name}b" g
}
ACCOUNTS=0
