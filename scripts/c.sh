# shellcheck shell=bash
# Building the C library. Sourced after lib.sh.

# build_c_library TARGET FLOAT_ABI COPY ARGUMENT...: builds a library, and copies it to that file.
# FLOAT_ABI is `hard`, or `any` for one that links with every float ABI: no function takes a float.
build_c_library() {
    local target=$1 float_abi=$2 copy=$3 flags=()
    # Without an FPU there is no -Ctarget-cpu, since naming a processor would turn its FPU on.
    case $target in
    thumbv7em-none-eabihf) flags=(-Ctarget-cpu=cortex-m4) ;;
    thumbv8m.main-none-eabihf) flags=(-Ctarget-cpu=cortex-m33) ;;
    esac
    # Unrolled, SHA-512 and SHA-256 take 34 KiB of flash.
    [[ $target != *-none* ]] || flags+=('--cfg=sha2_backend_soft="compact"')
    need_target "$target"
    has_target "$target" || flags+=(--sysroot "$(sysroot)")
    RUSTFLAGS="${flags[*]} ${RUSTFLAGS:-}" cargo build --locked --profile firmware -p velu-c --target "$target" "${@:4}"
    local built=$TARGET_DIR/$target/firmware/libvelu_c.a
    case $target in
    thumb*-none-eabi*)
        need arm-none-eabi-ld:binutils-arm-none-eabi
        arm_attributes "$target" "$float_abi" | prelink "$built" "$copy" arm-none-eabi- armelf
        ;;
    riscv32imc-unknown-none-elf | riscv32imac-unknown-none-elf)
        need riscv64-unknown-elf-ld:binutils-riscv64-unknown-elf
        prelink "$built" "$copy" riscv64-unknown-elf- elf32lriscv -march=rv32imc -mabi=ilp32 </dev/null
        ;;
    *) [ "$built" = "$copy" ] || cp "$built" "$copy" ;;
    esac
}

# The compiler's own would also state a size of enums and of wchar_t, on which nothing here depends.
arm_attributes() {
    local fpu=fpv4-sp-d16
    case $1 in
    thumbv6m*) echo .arch armv6s-m && fpu=softvfp ;;
    thumbv7m*) echo .arch armv7-m && fpu=softvfp ;;
    thumbv7em*) echo .arch armv7e-m ;;
    thumbv8m.base*) echo .arch armv8-m.base && fpu=softvfp ;;
    *) printf '%s\n' '.arch armv8-m.main' '.arch_extension dsp' && fpu=fpv5-sp-d16 ;;
    esac
    [[ $1 == *hf || ${VELU_FPU:-} == 1 ]] || fpu=softvfp
    echo ".fpu $fpu"
    echo .eabi_attribute Tag_ABI_align_needed, 1
    echo .eabi_attribute Tag_ABI_align_preserved, 1
    echo .eabi_attribute Tag_ABI_VFP_args, "$([ "$2" = hard ] && echo 1 || echo 3)"
}

# prelink INPUT OUTPUT TOOL_PREFIX EMULATION AS_OPTION...: makes one object, whose only symbols are
# the header's and `abort`. So it keeps its own memcpy and its own constant-time arithmetic, and
# neither clashes with the firmware's. Standard input has its attributes, in assembly.
prelink() (
    local input=$1 output=$2 tools=$3 emulation=$4 functions
    work=$(mktemp -d)
    trap 'rm -r "$work"' EXIT
    "${tools}as" "${@:5}" -o "$work/attributes.o"
    mapfile -t functions < <(sed -nE 's/^[a-z].*[ *](velu_[a-z_]+)\(.*/\1/p' firmware/c/include/velu.h)
    # A bare-metal GCC's objects have no note on the stack, and ld warns of a mixture.
    "${tools}objcopy" --strip-debug -R '.llvm*' -R .comment -R '.*.attributes' -R '.ARM.ex*' -R '.rel.ARM.ex*' \
        -R .note.GNU-stack -R .eh_frame -R .rela.eh_frame "$input" "$work/stripped.a"
    "${tools}ld" -m "$emulation" -r --gc-sections --force-group-allocation "${functions[@]/#/--require-defined=}" \
        "$work/attributes.o" "$work/stripped.a" -o "$work/velu.o"
    "${tools}objcopy" "${functions[@]/#/--keep-global-symbol=}" "$work/velu.o"
    "${tools}ar" rcsD "$work/velu.a" "$work/velu.o"
    # Cargo's file is a hard link, which must be replaced and not written to.
    rm -f "$output"
    cp "$work/velu.a" "$output"
)

# The folders of the package's lib/, and the libraries in each.
C_ABIS=(armv6-m armv7e-m armv7e-m-fpu rv32imc)
C_SUITES=(all hybrid compact)

all_c_libraries() {
    local abi
    for abi in "${C_ABIS[@]}"; do printf '%s\n' "${C_SUITES[@]/#/$abi/}"; done
    echo host/all
}

# add_c_library PACKAGE ABI/SUITES ARGUMENT...
add_c_library() {
    local abi=${2%/*} suites=${2#*/} target features
    case $abi in
    armv6-m) target=thumbv6m-none-eabi ;;
    armv7e-m) target=thumbv7em-none-eabi ;;
    armv7e-m-fpu) target=thumbv7em-none-eabihf ;;
    rv32imc) target=riscv32imc-unknown-none-elf ;;
    host) target=$(rustc --print host-tuple) abi=$target ;;
    *) die "no library is called $2; there are: $(all_c_libraries | xargs)" ;;
    esac
    case $suites in
    all) features=() ;;
    hybrid) features=(--no-default-features --features "hybrid,ot") ;;
    compact) features=(--no-default-features --features compact) ;;
    *) die "no library is called $2; there are: $(all_c_libraries | xargs)" ;;
    esac
    say "building the C library $2"
    mkdir -p "$1/lib/$abi"
    local library=$1/lib/$abi/libvelu_$suites
    if [[ $abi == armv7e-m* ]]; then
        VELU_FPU='' alone build_c_library "$target" any "${library}_ram.a" -q "${features[@]}" --features ram-code "${@:3}"
        leave_code_in_flash "${library}_ram.a" "$library.a"
    else
        VELU_FPU='' alone build_c_library "$target" any "$library.a" -q "${features[@]}" "${@:3}"
    fi
}

# leave_code_in_flash INPUT OUTPUT: undoes the feature ram-code, which is quicker than another build.
leave_code_in_flash() {
    local renames
    mapfile -t renames < <(arm-none-eabi-objdump -hw "$1" |
        sed -nE 's/.* \.data(\.velu_ram_code\.[^ ]+) .*/--rename-section=.data\1=.text\1,alloc,load,readonly,code,contents/p')
    arm-none-eabi-objcopy "${renames[@]}" "$1" "$2"
}

# start_c_package FOLDER: everything but the libraries.
start_c_package() {
    mkdir -p "$1"
    cp -R packaging/c/. firmware/c/include "$1"
    cp -R examples/c/. "$1/examples"
    local version=$1/cmake/VeluConfigVersion.cmake
    sed "s/@VERSION@/$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)/" "$version.in" >"$version"
    rm "$version.in"
}
