//! Finding and choosing a debug probe.

use anyhow::{Context, Result, bail};
use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem};
use probe_rs::probe::{DebugProbeInfo, DebugProbeSelector, Probe};

use crate::{Board, DebugProbeFirmware, usb_release};

/// A line for each attached probe: its selector, its name, and any known flaw of its firmware.
pub fn list_probes() -> Vec<String> {
    let line = |probe: &DebugProbeInfo| {
        let flaw = firmware(probe).and_then(|it| it.probe_flaw().or_else(|| it.serial_flaw()));
        describe(probe) + &flaw.map(|flaw| format!("  ({flaw})")).unwrap_or_default()
    };
    Lister::new().list_all().iter().map(line).collect()
}

fn firmware(probe: &DebugProbeInfo) -> Option<DebugProbeFirmware> {
    let (vendor, product) = (probe.vendor_id, probe.product_id);
    let release = usb_release(vendor, product, probe.serial_number.as_deref())?;
    DebugProbeFirmware::of(vendor, product, release)
}

pub(crate) fn open(board: &Board, selector: Option<&str>) -> Result<Probe> {
    let attached = Lister::new().list_all_with_access();
    let probe = choose(&attached, board, selector)?;
    probe.open().with_context(|| match firmware(probe).and_then(DebugProbeFirmware::probe_flaw) {
        Some(flaw) => format!("cannot open {}. {flaw}", probe.identifier),
        None => format!("cannot open {}; close any other program that uses it", probe.identifier),
    })
}

fn describe(probe: &DebugProbeInfo) -> String {
    format!("{}  {}", DebugProbeSelector::from(probe), probe.identifier)
}

fn choose<'a>(
    attached: &'a [ProbeListItem],
    board: &Board,
    selector: Option<&str>,
) -> Result<&'a DebugProbeInfo> {
    let parse = |text: &str| {
        text.parse::<DebugProbeSelector>().ok().with_context(|| {
            format!(
                "`{text}` is not VID:PID or VID:PID:SERIAL; `velu flash --list` shows the probes"
            )
        })
    };
    let wanted = selector.map(parse).transpose()?;
    let matching: Vec<_> = attached
        .iter()
        .filter(|probe| wanted.as_ref().is_none_or(|wanted| wanted.matches_probe(&probe.info)))
        .collect();
    let all: String =
        attached.iter().map(|probe| format!("\n  {}", describe(&probe.info))).collect();
    match matching[..] {
        [] if attached.is_empty() => bail!("no debug probe is attached. {}", board.how_to_connect),
        [] => bail!("no probe matches --probe; these are attached:{all}"),
        [ProbeListItem { info, accessibility: Accessibility::Accessible }] => Ok(info),
        [ProbeListItem { info, .. }] => bail!(
            "you have no permission to use {}. Put this line in /etc/udev/rules.d/69-velu.rules, run `sudo udevadm control --reload`, and plug the probe in again:\n  ATTRS{{idVendor}}==\"{:04x}\", ATTRS{{idProduct}}==\"{:04x}\", MODE=\"660\", GROUP=\"plugdev\", TAG+=\"uaccess\"",
            info.identifier,
            info.vendor_id,
            info.product_id
        ),
        _ => bail!("several probes are attached; choose one with --probe:{all}"),
    }
}

#[cfg(test)]
mod tests {
    use probe_rs::probe::jlink::JLinkFactory;

    use super::*;
    use crate::BOARDS;

    fn jlink(serial: &str) -> ProbeListItem {
        let serial = Some(serial.into());
        ProbeListItem::accessible(DebugProbeInfo::new(
            "J-Link",
            0x1366,
            0x1051,
            serial,
            &JLinkFactory,
            None,
            false,
        ))
    }

    #[test]
    fn the_only_probe_or_the_selected_one_is_chosen() {
        let two = [jlink("A"), jlink("B")];
        assert_eq!(choose(&two[..1], &BOARDS[0], None).unwrap(), &two[0].info);
        for probe in &two {
            let listed = describe(&probe.info);
            assert_eq!(choose(&two, &BOARDS[0], listed.split(' ').next()).unwrap(), &probe.info);
        }
    }

    #[test]
    fn every_refusal_says_what_to_do() {
        let two = [jlink("A"), jlink("B")];
        let denied =
            [ProbeListItem { accessibility: Accessibility::PermissionDenied, ..jlink("A") }];
        for (attached, board, selector, advice) in [
            (&[][..], 0, None, "--uf2"),
            (&[], 1, None, "switch the board on"),
            (&two, 0, None, "choose one with --probe:\n  1366:1051:A  J-Link\n  1366:1051:B"),
            (&two, 0, Some("1366:1051"), "choose one"),
            (&two, 0, Some("1366:1051:C"), "these are attached:\n  1366:1051:A"),
            (&two, 0, Some("jlink"), "VID:PID"),
            (&denied, 0, None, r#"ATTRS{idVendor}=="1366", ATTRS{idProduct}=="1051""#),
        ] {
            let error = choose(attached, &BOARDS[board], selector).unwrap_err().to_string();
            assert!(error.contains(advice), "{error}");
        }
    }
}
