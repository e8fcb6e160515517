//! Keccak-f\[1600\] (FIPS 202): assembly on Cortex-M, and the `keccak` crate elsewhere.

#[cfg(any(test, all(velu_assembly, target_arch = "arm")))]
mod interleaved;
#[cfg(any(test, all(velu_assembly, target_arch = "arm")))]
mod rotations;

core::cfg_select! {
    all(velu_assembly, target_arch = "arm") => {
        use interleaved::{decode, encode};
        use rotations::OWED as FORMS;

        cortex_m! {
            #[cfg_attr(velu_ram_code, unsafe(link_section = ".data.velu_ram_code.keccak"))]
            fn permute(lanes: &mut [u64; 25]);
        }
    }
    _ => {
        use plain as decode;
        use plain as encode;

        const FORMS: [(); 25] = [(); 25];

        fn plain(lane: u64, _form: ()) -> u64 {
            lane
        }

        #[inline(never)]
        fn permute(lanes: &mut [u64; 25]) {
            keccak::Keccak::new().with_f1600(|f1600| f1600(lanes));
        }
    }
}

/// The 25 lanes. Each is kept in the form that suits this target's permutation.
#[derive(Clone)]
pub struct State([u64; 25]);

impl State {
    /// All zeros.
    pub const ZERO: Self = Self([0; 25]);

    /// Applies the permutation.
    #[inline]
    pub fn permute(&mut self) {
        permute(&mut self.0);
    }

    /// XORs little-endian lanes onto those from `first` on.
    #[inline(never)]
    pub fn add(&mut self, first: usize, lanes: &[[u8; 8]]) {
        for ((held, &form), &lane) in self.0[first..].iter_mut().zip(&FORMS[first..]).zip(lanes) {
            *held ^= encode(u64::from_le_bytes(lane), form);
        }
    }

    /// Reads the lanes from `first` on.
    #[inline(never)]
    pub fn read(&self, first: usize, lanes: &mut [[u8; 8]]) {
        for ((&held, &form), lane) in self.0[first..].iter().zip(&FORMS[first..]).zip(lanes) {
            *lane = decode(held, form).to_le_bytes();
        }
    }

    /// The lanes as they are kept, for wiping.
    pub fn as_mut_words(&mut self) -> &mut [u64; 25] {
        &mut self.0
    }
}
