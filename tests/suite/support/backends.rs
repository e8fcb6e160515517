//! This processor's back ends, and the features that they need.

use std::process::Command;
use std::{env, thread};

use velu_asm::Backend;

use super::skips::skip_for_processor;

/// Whether this is an x86-64 processor with all the named features.
macro_rules! x86_has {
    ($($feature:tt),+) => {{
        #[cfg(target_arch = "x86_64")]
        let has = $(is_x86_feature_detected!($feature))&&+;
        #[cfg(not(target_arch = "x86_64"))]
        let has = false;
        has
    }};
}
pub(crate) use x86_has;

/// Runs a test's body on the assembly and on the portable twin. The back end is one for the whole
/// process, which other tests share, so the twin gets a process of its own: the same test again.
pub fn on_each_backend(body: impl FnOnce()) {
    const IN_CHILD: &str = "VELU_TEST_PORTABLE";
    const DONE: &str = "done on the portable twin";
    if env::var_os(IN_CHILD).is_some() {
        assert!(velu_asm::select(Backend::Portable));
        body();
        return println!("{DONE}");
    }
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", thread::current().name().unwrap()])
        .env(IN_CHILD, "1")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&child.stdout).contains(DONE), "{child:?}");

    if cfg!(target_arch = "aarch64") || x86_has!("adx", "bmi2") {
        assert_eq!(velu_asm::backend(), Backend::Assembly);
        body();
    } else {
        skip_for_processor("MULX and ADX, so its assembly did not run");
    }
}
