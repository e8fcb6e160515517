//! Sets `cfg(velu_assembly)` on the targets that have assembly, and `cfg(velu_ifma)` on those that
//! may have AVX-512 IFMA.

use std::env;

fn main() {
    let var = |name: &str| env::var(name).unwrap_or_default();
    let target = var("TARGET");
    let little_endian_64 =
        var("CARGO_CFG_TARGET_ENDIAN") == "little" && var("CARGO_CFG_TARGET_POINTER_WIDTH") == "64";
    let assembly = match var("CARGO_CFG_TARGET_ARCH").as_str() {
        "x86_64" | "aarch64" => little_endian_64,
        // The Cortex-M code multiplies with UMAAL and keeps operands in floating-point registers.
        _ => {
            (target.starts_with("thumbv7em") || target.starts_with("thumbv8m.main"))
                && target.ends_with("eabihf")
        }
    };
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(velu_assembly, velu_ifma)");
    if assembly {
        println!("cargo::rustc-cfg=velu_assembly");
    }
    // Its switch and its warning need an operating system.
    let hosted = ["CARGO_CFG_UNIX", "CARGO_CFG_WINDOWS"].iter().any(|name| env::var(name).is_ok());
    if hosted && var("CARGO_CFG_TARGET_ARCH") == "x86_64" {
        println!("cargo::rustc-cfg=velu_ifma");
    }
}
