//! Chooses the target's code, and refuses a target on which a product would branch on a secret.
//!
//! - `velu_assembly`: there is field assembly.
//! - `velu_large_assembly`: the fields of CSIDH-1024 and CSIDH-2048 have it too.
//! - `velu_fpu`: the Cortex-M assembly may keep operands in floating-point registers.
//! - `velu_ram_code`: the hot Cortex-M routines are among the initialised data, and so in RAM.
//! - `velu_narrow`: a product has only 32 bits, as on Armv6-M.
//! - `velu_no_dit`: firmware for AArch64 is not to look for data-independent timing.
//! - `velu_ifma`: the processor may have AVX-512 IFMA.

use std::env;

fn main() {
    let var = |name: &str| env::var(name).unwrap_or_default();
    let (target, arch) = (var("TARGET"), var("CARGO_CFG_TARGET_ARCH"));
    let is = |families: &[&str]| families.iter().any(|family| target.starts_with(family));
    let has = |name: &str| var("CARGO_CFG_TARGET_FEATURE").split(',').any(|found| found == name);
    let little_endian_64 =
        var("CARGO_CFG_TARGET_ENDIAN") == "little" && var("CARGO_CFG_TARGET_POINTER_WIDTH") == "64";
    let switch = |name: &str, default: bool| {
        println!("cargo::rerun-if-env-changed={name}");
        match var(name).as_str() {
            "" => default,
            "0" => false,
            "1" => true,
            other => {
                println!("cargo::error={name} must be 0 or 1, not {other:?}");
                default
            }
        }
    };
    let umaal = is(&["thumbv7em"]) || is(&["thumbv8m.main"]) && switch("VELU_DSP", true);
    let assembly = match arch.as_str() {
        "x86_64" | "aarch64" => little_endian_64,
        "riscv32" => has("m") && has("c") && !is(&["riscv32e"]),
        _ => umaal,
    };
    // IFMA's switch and its warning need an operating system.
    let hosted = ["CARGO_CFG_UNIX", "CARGO_CFG_WINDOWS"].iter().any(|name| env::var(name).is_ok());

    println!("cargo::rerun-if-changed=build.rs");
    for (name, set) in [
        ("velu_assembly", assembly),
        ("velu_large_assembly", assembly && arch != "riscv32"),
        ("velu_fpu", umaal && (target.ends_with("eabihf") || switch("VELU_FPU", false))),
        ("velu_ram_code", umaal && env::var("CARGO_FEATURE_RAM_CODE").is_ok()),
        ("velu_no_dit", arch == "aarch64" && !switch("VELU_DIT", true)),
        ("velu_narrow", is(&["thumbv6m", "thumbv8m.base"])),
        ("velu_ifma", hosted && arch == "x86_64"),
    ] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if set {
            println!("cargo::rustc-cfg={name}");
        }
    }
    if var("CARGO_CFG_TARGET_OS") == "none" && var("OPT_LEVEL") == "0" {
        println!(
            "cargo::warning=unoptimised, a login takes over twice its stated stack; set opt-level in this profile"
        );
    }
    // No branch or address depends on a secret there, and released programs build for it.
    if is(&["thumbv7m-"]) {
        println!(
            "cargo::warning=a Cortex-M3's long multiplications take time that depends on their operands, and can leak secrets; build for thumbv6m-none-eabi, which it runs too"
        );
    }
    if arch.starts_with("riscv") && !has("m") {
        println!(
            "cargo::error=without RISC-V's M extension a product is a loop over its operand's bits, which would leak secrets"
        );
    }
}
