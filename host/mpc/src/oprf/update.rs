//! Updatable OPUS (section 7.3 of the paper): from the PRF's value at one input to its value at
//! another, with a round for each bit that differs and for each dummy.
//!
//! **The server learns a set of indices that holds every bit in which the inputs differ**, so it
//! learns that they agree everywhere else. It cannot tell the dummies from the rest, or which way a
//! bit changed. A cheating client can apply ±k_i to any curve of its own, so count each update as
//! an evaluation.

use velu_asm::ct::Mask;
use velu_core::csidh::{Curve, Element, SecretKey};
use velu_core::internal::aborted;
use velu_core::internal::csidh::validate_secret;
use velu_core::internal::oprf::Unblinding;
use velu_core::internal::prf::{self, bit, parts};
use velu_core::prf::{Input, Key, Value};
use velu_core::wire::{self, Reader};
use velu_core::{Context, Error, Secret};

use crate::kind::Kind;
use crate::{Link, Routine};

const VERSION: u8 = 1;

/// The client, which moves `value` to `input` and names exactly `indices` bits to the server: those
/// that differ, and uniformly chosen dummies. It fails, before it sends anything, if more differ.
pub fn client<'a>(
    value: &'a Value,
    input: &'a Input,
    indices: usize,
    cx: &mut Context,
) -> Routine<'a, Value> {
    Routine::new(cx, async move |link| {
        let old = prf::input(value);
        if old.length() != input.length() {
            return Err(Error::InputLength);
        }
        let named = name_indices(old, input, indices, &mut link.cx)?;
        let bits = (input.length().bits() as u16).to_le_bytes();
        link.send(Kind::UpdateStart, &[&[VERSION], &bits, &named]).await;
        link.expect::<0>(Kind::Receipt).await?;

        let (mut curve, mut unblinding, mut intact) =
            (value.curve().clone(), Element::ZERO, Mask::TRUE);
        for (round, index) in members(&named).enumerate() {
            send_blinded(round, &curve, &mut unblinding, link).await;
            let table = link.receive().await;
            let table = Reader::open_numbered(&table, wire::Kind::OpusTable, round)?
                .last::<{ 3 * Curve::BYTES }>()?;
            let (choice, mut selected) =
                (bit(input, index).wrapping_sub(bit(old, index)), Secret::zero());
            for (step, entry) in [u32::MAX, 0, 1].into_iter().zip(table.chunks(Curve::BYTES)) {
                Mask::equal(step, choice).copy(selected.expose_mut(), entry);
            }
            let valid;
            (curve, valid) = validate_secret(selected.expose());
            intact &= valid;
        }
        send_blinded(indices, &curve, &mut unblinding, link).await;
        let last = Curve::validate(&link.expect(wire::Kind::FinalCurve).await?)?;
        Ok(Unblinding { element: unblinding, intact }.apply(input, &last, &mut link.cx))
    })
}

/// The server. It listens first, and ends with the indices that it was told, counted from 0.
pub fn server<'a>(key: &'a Key, cx: &mut Context) -> Routine<'a, Vec<usize>> {
    Routine::new(cx, async move |link| {
        let start = link.receive().await;
        let mut reader = Reader::open(&start, Kind::UpdateStart)?;
        if reader.u8()? != VERSION {
            return Err(Error::Unsupported("version of this OPUS update"));
        }
        let (bits, named) = (reader.u16()?, reader.rest());
        if bits != key.length().bits() || named.len() != bits {
            return Err(Error::InputLength);
        }
        link.send(Kind::Receipt, &[]).await;

        let (parts, mut unblinding) = (parts(key), Element::ZERO);
        for (round, index) in members(named).enumerate() {
            let (curve, cx) = (receive_blinded(round, link).await?, &mut link.cx);
            let (blind, part, mut inverse) =
                (SecretKey::random(cx), &parts[1 + index], Element::ZERO);
            unblinding -= &Element::from(&blind);
            inverse -= &Element::from(part);
            let same = blind.act(&curve, cx);
            let table = [inverse.act_vartime(&same, cx), same.clone(), part.act(&same, cx)];
            let [down, same, up] = table.each_ref().map(Curve::as_bytes);
            link.send(wire::Kind::OpusTable, &[&(round as u16).to_le_bytes(), down, same, up])
                .await;
        }
        let curve = receive_blinded(members(named).count(), link).await?;
        let last = unblinding.act_vartime(&curve, &mut link.cx);
        link.send(wire::Kind::FinalCurve, &[last.as_bytes()]).await;
        Ok(members(named).collect())
    })
}

/// One byte for each bit of the input, which is 1 if it is named.
///
/// Each bit that agrees is named with the chance of the dummies still wanted among the agreeing bits
/// still to come, which makes every choice of dummies as likely, without a branch.
fn name_indices(
    old: &Input,
    new: &Input,
    count: usize,
    cx: &mut Context,
) -> Result<Vec<u8>, Error> {
    let (bits, differs) = (new.length().bits(), |i| bit(old, i) ^ bit(new, i));
    let differing = (0..bits).map(differs).fold(0, u32::wrapping_add);
    if count > bits || count < differing as usize {
        return Err(aborted("an update names at least the bits that differ, and at most all"));
    }
    let (mut wanted, mut left) = (count as u32 - differing, bits as u32 - differing);
    let name = |i| {
        let draw = (u128::from(u64::from_le_bytes(*cx.secret().expose())).wrapping_mul(left.into())
            >> 64) as u32;
        let dummy = (Mask::less(draw, wanted) & !Mask::from_bit(differs(i))).bit();
        (wanted, left) = (wanted.wrapping_sub(dummy), left.wrapping_sub(1 ^ differs(i)));
        (dummy | differs(i)) as u8
    };
    Ok((0..bits).map(name).collect())
}

fn members(named: &[u8]) -> impl Iterator<Item = usize> {
    (0..named.len()).filter(|&i| named[i] != 0)
}

async fn send_blinded(round: usize, curve: &Curve, unblinding: &mut Element, link: &mut Link) {
    let blind = SecretKey::random(&mut link.cx);
    *unblinding -= &Element::from(&blind);
    let blinded = blind.act(curve, &mut link.cx);
    link.send(wire::Kind::OpusCurve, &[&(round as u16).to_le_bytes(), blinded.as_bytes()]).await;
}

async fn receive_blinded(round: usize, link: &mut Link) -> Result<Curve, Error> {
    let message = link.receive().await;
    Ok(Curve::validate(Reader::open_numbered(&message, wire::Kind::OpusCurve, round)?.last()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_that_agrees_is_as_likely_a_dummy() {
        let input = |byte: u8| {
            Input::from_bits(&[0, 1, 2, 3, 4, 5, 6, 7].map(|i| byte >> i & 1 == 1)).unwrap()
        };
        let (cx, mut counts) = (&mut crate::seeded(1), [0; 8]);
        for _ in 0..3000 {
            let named = name_indices(&input(0b1000_0001), &input(0b0000_0101), 4, cx).unwrap();
            assert_eq!(members(&named).count(), 4);
            members(&named).for_each(|i| counts[i] += 1);
        }
        for (i, count) in counts.into_iter().enumerate() {
            let expected = if i == 2 || i == 7 { 3000..3001 } else { 900..1100 };
            assert!(expected.contains(&count), "{counts:?}");
        }
    }
}
