//! The linked firmware of the real boards. The checks `chips` and `boot-rom` run it.

use std::fs;
use std::ops::Range;
use std::process::Command;

use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol};
use velu_lab::find_image;

use crate::support::{Run, VELU, boards, velu};

/// The choice of a link and its queues are plain Rust, so their unit tests can run here.
#[path = "../../boards/support/src/real/links.rs"]
mod links;
#[expect(unsafe_code, reason = "a queue is shared with an interrupt handler or a DMA engine")]
#[path = "../../boards/support/src/real/queue.rs"]
mod queue;

const KIB: u32 = 1024;
const RAM: u32 = 0x2000_0000;

/// A board's image, and facts from its chip's datasheet.
struct Linked {
    name: &'static str,
    flash: u32,
    uart_interrupt: (usize, &'static str),
    elf: Vec<u8>,
}

fn elf(board: &str) -> Vec<u8> {
    fs::read(find_image(board).unwrap()).unwrap()
}

fn real_boards() -> Vec<Linked> {
    [("pico2", 0x1000_0000, (33, "UART0_IRQ")), ("nrf52840-dk", 0, (2, "UARTE0_UART0"))]
        .into_iter()
        .filter(|_| !boards().is_empty())
        .map(|(name, flash, uart_interrupt)| Linked { name, flash, uart_interrupt, elf: elf(name) })
        .collect()
}

fn pico2() -> Option<Linked> {
    real_boards().into_iter().next()
}

fn symbol(elf: &[u8], name: &str) -> u32 {
    ElfFile32::<LE>::parse(elf).unwrap().symbol_by_name(name).expect(name).address() as u32
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

impl Linked {
    fn range(&self, start: &str, end: &str) -> Range<u32> {
        symbol(&self.elf, start)..symbol(&self.elf, end)
    }

    /// The contents of flash, from its start.
    fn flash(&self) -> Vec<u8> {
        let mut flash = Vec::new();
        for header in ElfFile32::<LE>::parse(&*self.elf).unwrap().elf_program_headers() {
            let bytes = header.data(LE, &*self.elf).unwrap();
            if header.p_type(LE) == object::elf::PT_LOAD && !bytes.is_empty() {
                let offset = (header.p_paddr(LE) - self.flash) as usize;
                flash.resize(flash.len().max(offset + bytes.len()), 0);
                flash[offset..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        flash
    }
}

#[test]
fn vector_tables_lead_to_the_handlers() {
    for board in real_boards() {
        let address = |name| symbol(&board.elf, name);
        let length = address("__INTERRUPTS") - board.flash;
        let vectors = words(&board.flash());
        assert_eq!((length, vectors[0]), (16 * 4, RAM + 64 * KIB), "{}", board.name);
        let (uart, handler) = board.uart_interrupt;
        for (index, handler) in [(1, "Reset"), (3, "HardFault"), (16 + uart, handler)] {
            let vector = vectors[index];
            assert_eq!(vector, address(handler) | 1, "{handler}");
            assert!(board.range("__stext", "__etext").contains(&vector), "{handler}");
            assert!(vector != address("DefaultHandler") | 1, "{handler}");
        }
        // cortex-m-rt's own handler, which would only spin, is linked only if it is in use.
        assert!(
            ElfFile32::<LE>::parse(&*board.elf).unwrap().symbol_by_name("HardFault_").is_none()
        );
    }
}

#[test]
fn memory_is_within_budget_with_the_stack_at_the_bottom() {
    for board in real_boards() {
        let (flash, statics) = (board.flash().len() as u32, board.range("__sdata", "__sheap"));
        assert!(flash <= 384 * KIB, "{} takes {flash} bytes of flash", board.name);
        assert_eq!(board.range("_stack_end", "_stack_start"), RAM..RAM + 64 * KIB);
        assert!(statics.start >= RAM + 64 * KIB, "{statics:x?}");
        // The Pico's hot code is among its statics.
        let file = ElfFile32::<LE>::parse(&*board.elf).unwrap();
        let code = file.section_by_name(".ram_code").map_or(0, |section| section.size() as u32);
        let ram = 64 * KIB + statics.len() as u32 + code;
        assert!(ram <= 128 * KIB, "{} takes {ram} bytes of RAM", board.name);
        assert!(statics.contains(&symbol(&board.elf, "_SEGGER_RTT")));
    }
}

#[test]
fn the_pico_has_an_image_definition_and_sets_its_stack_limit() {
    let Some(board) = pico2() else { return };
    let flash = board.flash();
    // A block with one item, "a secure Arm executable for the RP2350", that links to itself.
    let block = [0xffff_ded3, 0x1021_0142, 0x0000_01ff, 0, 0xab12_3579];
    assert!(words(&flash[..4096]).windows(block.len()).any(|window| window == block));
    let reset = (symbol(&board.elf, "Reset") - board.flash) as usize & !1;
    let msr_msplim_r0 = [0x80, 0xf3, 0x0a, 0x88];
    assert!(contains(&flash[reset..][..32], &msr_msplim_r0));
}

#[test]
fn only_emulated_boards_can_take_seeds_from_a_host() {
    let traces =
        |elf: &[u8]| ["semihosting", "emulated"].map(|word| contains(elf, word.as_bytes()));
    for board in real_boards() {
        assert_eq!(traces(&board.elf), [false; 2], "{}", board.name);
        assert_eq!(traces(&elf("qemu-m4")), [true; 2]);
    }
}

/// The emulated Cortex-Ms have the real ones' stack, guards and handler. RV32's guard is its PMP.
#[test]
fn a_stack_overflow_faults() {
    for board in boards().iter().filter(|board| board.name != "qemu-a53") {
        let (mut elf, folder) = (elf(board.name), tempfile::tempdir().unwrap());
        let file = ElfFile32::<LE>::parse(&*elf).unwrap();
        let table = file.section_by_name(".vector_table").unwrap().file_range().unwrap().0;
        // Started this low, a login runs out of stack, and in frames of many kilobytes.
        for room in [4 * KIB, 16 * KIB, 32 * KIB] {
            let start = symbol(&elf, "_stack_end") + room;
            elf[table as usize..][..4].copy_from_slice(&start.to_le_bytes());
            fs::write(folder.path().join(board.name).with_extension("elf"), &elf).unwrap();
            let mut demo = Command::new(VELU);
            demo.args(["demo", "--logs", "--device", board.name])
                .env("VELU_FIRMWARE", folder.path());
            let run = Run::of(&mut demo, "");
            run.fails(2, "stopped: the stack overflowed");
            run.fails(2, "device: ERROR the stack overflowed");
        }
    }
}

#[test]
fn a_uf2_file_holds_the_image() {
    let Some(board) = pico2() else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    assert_eq!(velu(&["flash", "pico2", "--uf2", path], "").status, 0);

    let (uf2, mut flash) = (fs::read(path).unwrap(), board.flash());
    flash.resize(flash.len().next_multiple_of(256), 0);
    let (decoded, families) = uf2_decode::convert_from_uf2(&uf2).unwrap();
    assert!(decoded == flash);
    assert_eq!(Vec::from_iter(families), [(0xe48b_ff59, board.flash.into())]);
    // The boot ROM counts the blocks, which that decoder does not.
    for (block, number) in uf2.chunks(512).map(words).zip(0..) {
        assert_eq!(block[4..7], [256, number, flash.len() as u32 / 256]);
        assert_eq!(block[127], 0x0ab1_6f30);
    }
}

#[test]
fn flash_refuses_what_it_cannot_do() {
    velu(&["flash", "qemu-m33"], "").fails(2, "there are: pico2, nrf52840-dk");
    let Some(board) = pico2() else { return };
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.uf2");
    velu(&["flash", "nrf52840-dk", "--uf2", out.to_str().unwrap()], "").fails(2, "takes no UF2");
    velu(&["flash", "pico2", "--probe", "mine"], "").fails(2, "is not VID:PID");
    for (image, cause) in [
        (&elf("nrf52840-dk")[..], "outside the chip's flash"),
        (&board.elf[..1000], "is not firmware for pico2"),
        (b"", "is not firmware for pico2"),
    ] {
        fs::write(folder.path().join("pico2.elf"), image).unwrap();
        let mut flash = Command::new(VELU);
        flash.args(["flash", "pico2", "--uf2"]).arg(&out).env("VELU_FIRMWARE", folder.path());
        Run::of(&mut flash, "").fails(2, cause);
    }
    assert!(!out.exists());
}
