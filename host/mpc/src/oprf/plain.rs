//! The PRF at many inputs, for whoever holds the key.

use velu_asm::ct::Mask;
use velu_core::csidh::{Curve, Element, chunk_size};
use velu_core::internal::prf::{bit, parts, value};
use velu_core::prf::{Input, Key, Value};
use velu_core::{Context, Error};
use zeroize::Zeroizing;

use super::on_every_core;

/// [`Key::evaluate_vartime`] at each input, on every core, deriving the keys only once.
pub fn evaluate_each_vartime(
    key: &Key,
    inputs: &[Input],
    cx: &mut Context,
) -> Result<Vec<Value>, Error> {
    if inputs.iter().any(|input| input.length() != key.length()) {
        return Err(Error::InputLength);
    }
    let parts = parts(key);
    let subset_sum = |input: &Input| {
        let mut sum = Zeroizing::new(parts[0].exponents().map(i32::from));
        for (i, part) in parts[1..].iter().enumerate() {
            let selected = Mask::from_bit(bit(input, i));
            for (sum, &exponent) in sum.iter_mut().zip(part.exponents()) {
                *sum = sum.wrapping_add(selected.select(exponent as u32, 0) as i32);
            }
        }
        Element::from_exponents(&sum)
    };
    let curves = act_on_base_vartime(&inputs.iter().map(subset_sum).collect::<Vec<_>>(), cx);
    Ok(inputs
        .iter()
        .zip(&curves)
        .map(|(input, curve)| value(input.clone(), curve.clone()))
        .collect())
}

/// Each element's action on E0.
pub fn act_on_base_vartime(elements: &[Element], cx: &mut Context) -> Vec<Curve> {
    let mut curves = vec![Curve::BASE; elements.len()];
    let size = chunk_size(elements.len() / rayon::current_num_threads());
    let () = on_every_core(
        elements.chunks(size).zip(curves.chunks_mut(size)),
        cx,
        |(elements, curves), cx| Element::act_each_vartime(elements, curves, cx),
    );
    curves
}
