//! SHA-256 behind the `digest` traits, so that HMAC and HKDF run on a Cortex-M's assembly.

use sha2::digest::block_api::{
    Block, BlockSizeUser, Buffer, BufferKindUser, Eager, FixedOutputCore, OutputSizeUser,
    UpdateCore,
};
use sha2::digest::consts::{U32, U64};
use sha2::digest::{HashMarker, Output, buffer_fixed};
use velu_asm::sha256::{ASSEMBLY, INITIAL};
use zeroize::ZeroizeOnDrop;

buffer_fixed!(
    pub struct Sha256(Core);
    impl: BlockSizeUser OutputSizeUser CoreProxy Update FixedOutput Default Clone HashMarker;
);

#[derive(Clone, ZeroizeOnDrop)]
pub struct Core {
    state: [u32; 8],
    blocks: u64,
}

impl Default for Core {
    fn default() -> Self {
        Self { state: INITIAL, blocks: 0 }
    }
}

impl HashMarker for Core {}

impl BlockSizeUser for Core {
    type BlockSize = U64;
}

impl BufferKindUser for Core {
    type BufferKind = Eager;
}

impl OutputSizeUser for Core {
    type OutputSize = U32;
}

impl UpdateCore for Core {
    #[inline(never)]
    fn update_blocks(&mut self, blocks: &[Block<Self>]) {
        self.blocks += blocks.len() as u64;
        let blocks = Block::<Self>::cast_slice_to_core(blocks);
        match ASSEMBLY {
            Some(compress) => blocks.iter().for_each(|block| compress(&mut self.state, block)),
            None => sha2::block_api::compress256(&mut self.state, blocks),
        }
    }
}

impl FixedOutputCore for Core {
    #[inline(never)]
    fn finalize_fixed_core(&mut self, buffer: &mut Buffer<Self>, output: &mut Output<Self>) {
        let bits = 8 * (64 * self.blocks + buffer.get_pos() as u64);
        buffer.len64_padding_be(bits, |block| self.update_blocks(core::slice::from_ref(block)));
        let words = output.as_chunks_mut().0.iter_mut().zip(&self.state);
        words.for_each(|(bytes, word)| *bytes = word.to_be_bytes());
    }
}

#[test]
fn agrees_with_the_sha2_crate() {
    use sha2::Digest;

    let bytes = crate::Context::seeded(1).nonce::<200>();
    for message in (0..=bytes.len()).map(|length| &bytes[..length]) {
        assert_eq!(Sha256::digest(message), sha2::Sha256::digest(message));
    }
}
