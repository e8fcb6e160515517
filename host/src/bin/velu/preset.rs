//! The values of `--argon2`.

use velu::stretch;
use velu_core::opaque::Stretch;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Preset {
    /// 8 KiB, 32 passes
    Small,
    /// 32 KiB, 8 passes
    Device,
    /// 19 MiB, 2 passes
    Standard,
    /// 64 MiB, 3 passes
    Strong,
    /// 2 GiB, 1 pass
    Maximum,
}

impl From<Preset> for Stretch {
    fn from(preset: Preset) -> Self {
        match preset {
            Preset::Small => stretch::SMALL,
            Preset::Device => stretch::DEVICE,
            Preset::Standard => stretch::STANDARD,
            Preset::Strong => stretch::STRONG,
            Preset::Maximum => stretch::MAXIMUM,
        }
    }
}
