//! The firmware of a Raspberry Pi Debug Probe, and what is known to be wrong with each version.

use std::fmt;

use nusb::MaybeFuture;

const UPDATE: &str = "Hold its BOOTSEL while you plug it in, and copy the UF2 file of version 2.2.3 from github.com/raspberrypi/debugprobe/releases to its drive";

/// An attached USB device's `bcdDevice`. This needs no permission to open it.
pub fn usb_release(vendor: u16, product: u16, serial: Option<&str>) -> Option<u16> {
    let is_it = |device: &nusb::DeviceInfo| {
        (device.vendor_id(), device.product_id(), device.serial_number())
            == (vendor, product, serial)
    };
    Some(nusb::list_devices().wait().ok()?.find(is_it)?.device_version())
}

/// A version, which the probe gives as its `bcdDevice`.
#[derive(Clone, Copy)]
pub struct DebugProbeFirmware(u16);

impl DebugProbeFirmware {
    /// `None` for any other device.
    pub fn of(vendor: u16, product: u16, release: u16) -> Option<Self> {
        ((vendor, product) == (0x2e8a, 0x000c)).then_some(Self(release))
    }

    /// Why its serial port may fail, and the cure.
    pub fn serial_flaw(self) -> Option<String> {
        (self.0 < 0x0222).then(|| self.flaw("can corrupt bytes on their way to the board"))
    }

    /// Why it may fail as a probe, and the cure.
    pub(crate) fn probe_flaw(self) -> Option<String> {
        match self.0 {
            ..0x0220 => Some(self.flaw("is too old for probe-rs, which needs 2.2.0")),
            0x0230 => Some(self.flaw("is reported to fail with probe-rs (its issue 3858)")),
            _ => None,
        }
    }

    fn flaw(self, what: &str) -> String {
        format!("The Debug Probe's firmware {self} {what}. {UPDATE}")
    }
}

impl fmt::Display for DebugProbeFirmware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}.{:x}.{:x}", self.0 >> 8, self.0 >> 4 & 15, self.0 & 15)
    }
}

#[test]
fn each_version_has_its_flaws() {
    for (release, as_probe, as_port) in [
        (0x0101, Some("1.0.1 is too old"), true),
        (0x0210, Some("2.1.0 is too old"), true),
        (0x0220, None, true),
        (0x0221, None, true),
        (0x0222, None, false),
        (0x0230, Some("2.3.0 is reported to fail"), false),
        (0x0231, None, false),
    ] {
        let firmware = DebugProbeFirmware::of(0x2e8a, 0x000c, release).unwrap();
        let flaw = firmware.probe_flaw();
        assert_eq!(flaw.is_some(), as_probe.is_some(), "{firmware}");
        assert!(flaw.unwrap_or_default().contains(as_probe.unwrap_or_default()), "{firmware}");
        assert_eq!(firmware.serial_flaw().is_some(), as_port, "{firmware}");
    }
}
