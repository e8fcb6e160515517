//! Turns a generated Cortex-M listing that needs no floating-point unit into a function.

/// The listing is `armv8m/NAME.s` beside the caller. The Cortex-M4's instructions are a subset of
/// the M33's.
macro_rules! cortex_m {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident($($argument:ident: $type:ty),+);) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        $visibility extern "C" fn $name($($argument: $type),+) {
            core::arch::naked_asm!(
                ".cpu cortex-m4",
                include_str!(concat!("armv8m/", stringify!($name), ".s")),
                options(raw),
            )
        }
    };
}
