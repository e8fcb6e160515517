//! What is behind a serial port, and what is known to be wrong with it.

use std::path::Path;
use std::{env, fmt, fs};

use serialport::{SerialPortType, UsbPortInfo};
use velu_probe::{DebugProbeFirmware, usb_release};

use crate::{Error, Result};

const SEGGER: u16 = 0x1366;

/// What carries a serial port's bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bridge {
    /// A USB device, with its `bcdDevice` if that can be read.
    Usb { vendor: u16, product: u16, release: Option<u16> },
    /// A program, such as an emulator.
    PseudoTerminal,
    /// Anything else.
    Unknown,
}

impl Bridge {
    /// The bridge that `$VELU_BRIDGE` names, or else the one that the system lists for this port.
    pub fn of(port: &str) -> Result<Self> {
        if let Some(text) = env::var_os("VELU_BRIDGE").filter(|text| !text.is_empty()) {
            return text.to_str().and_then(Self::parse).ok_or_else(|| {
                Error::Request(format!(
                    "VELU_BRIDGE must be VID:PID or VID:PID:RELEASE in hex, such as 1366:1051, and is {text:?}"
                ))
            });
        }
        // The port may be named by a link, such as those in /dev/serial/by-id.
        let Ok(path) = fs::canonicalize(port) else { return Ok(Self::Unknown) };
        if path.starts_with("/dev/pts") {
            return Ok(Self::PseudoTerminal);
        }
        let listed = listed().into_iter().find(|(name, _)| Path::new(name) == path);
        Ok(listed.map_or(Self::Unknown, |(_, usb)| Self::from(&usb)))
    }

    fn parse(text: &str) -> Option<Self> {
        let numbers = text.split(':').map(|number| u16::from_str_radix(number, 16).ok());
        match numbers.collect::<Option<Vec<_>>>()?[..] {
            [vendor, product] => Some(Self::Usb { vendor, product, release: None }),
            [vendor, product, release] => {
                Some(Self::Usb { vendor, product, release: Some(release) })
            }
            _ => None,
        }
    }

    fn is_j_link(self) -> bool {
        matches!(self, Self::Usb { vendor: SEGGER, .. })
    }

    fn debug_probe(self) -> Option<DebugProbeFirmware> {
        let Self::Usb { vendor, product, release } = self else { return None };
        DebugProbeFirmware::of(vendor, product, release?)
    }

    /// The most bytes that it can be trusted with in one write, if it has a limit.
    pub fn longest_write(self) -> Option<usize> {
        self.is_j_link().then_some(64)
    }

    /// What is wrong with it before anything has failed.
    pub fn warning(self) -> Option<String> {
        self.debug_probe()?.serial_flaw()
    }

    /// What to try when bytes are lost or damaged.
    pub fn advice(self) -> Option<String> {
        const J_LINK: &str = "a J-Link can damage bytes while its USB drive is on: run `MSDDisable` and \
            `SetHWFC Force` in SEGGER's JLinkExe, switch the board off and on, and use the first of \
            its ports";
        self.is_j_link().then(|| J_LINK.into()).or_else(|| self.warning())
    }
}

impl From<&UsbPortInfo> for Bridge {
    fn from(usb: &UsbPortInfo) -> Self {
        let release = usb_release(usb.vid, usb.pid, usb.serial_number.as_deref());
        Self::Usb { vendor: usb.vid, product: usb.pid, release }
    }
}

/// Never with a serial number or a path, since a self-test's report has this.
impl fmt::Display for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self, self.debug_probe()) {
            (_, Some(firmware)) => write!(f, "a Raspberry Pi Debug Probe with firmware {firmware}"),
            (Self::Usb { vendor, product, .. }, _) => {
                let kind = if self.is_j_link() { "a SEGGER J-Link" } else { "a USB device" };
                write!(f, "{kind}, {vendor:04x}:{product:04x}")
            }
            (Self::PseudoTerminal, _) => f.write_str("a pseudo-terminal"),
            (Self::Unknown, _) => f.write_str("a serial port that is not listed as USB"),
        }
    }
}

fn listed() -> Vec<(String, UsbPortInfo)> {
    // The crate panics without this folder, which a container may lack.
    if cfg!(target_os = "linux") && fs::read_dir("/sys/class/tty").is_err() {
        return Vec::new();
    }
    let ports = serialport::available_ports().unwrap_or_default().into_iter();
    let on_usb = ports.filter_map(|port| match port.port_type {
        SerialPortType::UsbPort(usb) => Some((port.port_name, usb)),
        _ => None,
    });
    on_usb.collect()
}

/// Each USB serial port's path, with the name that its device gives itself.
pub fn usb_ports() -> Vec<String> {
    let describe = |(path, usb): (String, UsbPortInfo)| {
        let name =
            velu_net::internal::printable(usb.product.unwrap_or("unnamed".into()).as_bytes());
        format!("{path} is {name}")
    };
    let mut ports: Vec<_> = listed().into_iter().map(describe).collect();
    ports.sort();
    ports
}

#[test]
fn each_bridge_gets_its_own_treatment() {
    let treatment = |text| {
        let bridge = Bridge::parse(text).unwrap();
        (bridge.longest_write(), bridge.warning().is_some(), bridge.advice().is_some())
    };
    assert_eq!(treatment("1366:1015"), (Some(64), false, true));
    assert_eq!(treatment("2e8a:000c:0221"), (None, true, true));
    for sound in ["2e8a:000c:0222", "2e8a:000c", "2e8a:000a:0100", "403:6001"] {
        assert_eq!(treatment(sound), (None, false, false), "{sound}");
    }
    assert_eq!(["1366", "1366:", "1:2:3:4", "12345:1"].map(Bridge::parse), [None; 4]);
}
