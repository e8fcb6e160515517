//! A pin for an oscilloscope.

use core::hint::black_box;

use embedded_hal::digital::OutputPin;

/// A pin that is high while an operation runs, to time it or to start a scope's capture.
///
/// ```
/// # use velu_firmware::{Trigger, velu_core::{Context, csidh::{Curve, SecretKey}}};
/// fn capture<P: embedded_hal::digital::OutputPin>(pin: P, cx: &mut Context) -> Result<Curve, P::Error> {
///     let (mut trigger, key) = (Trigger::new(pin)?, SecretKey::random(cx));
///     trigger.around(|| key.act(&Curve::BASE, cx))
/// }
/// ```
pub struct Trigger<P>(P);

impl<P: OutputPin> Trigger<P> {
    /// Takes the pin, and lowers it.
    pub fn new(mut pin: P) -> Result<Self, P::Error> {
        pin.set_low().map(|()| Self(pin))
    }

    /// Raises the pin, runs `operation` and lowers the pin. If it cannot be raised, nothing is run.
    pub fn around<T>(&mut self, operation: impl FnOnce() -> T) -> Result<T, P::Error> {
        self.0.set_high()?;
        // The compiler must not move the work across either edge.
        let result = black_box(black_box(operation)());
        self.0.set_low().map(|()| result)
    }

    /// Gives the pin back.
    pub fn release(self) -> P {
        self.0
    }
}
