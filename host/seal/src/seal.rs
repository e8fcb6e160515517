//! A safe interface to the few operations of SEAL that the transfer needs.
//!
//! Every pointer given to SEAL is that of a live [`Object`] of the type that the function takes,
//! which the wrappers' types ensure, or null where SEAL allows that. The safety comments below
//! call this "objects", and add whatever else a call relies on.

use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use velu_core::Error;
use velu_core::internal::aborted;
use zeroize::Zeroizing;

use crate::ffi::*;
use crate::layout::{Layout, PLAIN_MODULUS, PRIMES, ParametersId, SLOTS};

type Result<T> = std::result::Result<T, Error>;
type Destructor = unsafe extern "C" fn(Ptr) -> Status;
type Save = unsafe extern "C" fn(Ptr, *mut u8, u64, u8, *mut i64) -> Status;
type Load = unsafe extern "C" fn(Ptr, Ptr, *mut u8, u64, *mut i64) -> Status;

const FAILED: Error = aborted("SEAL refused a ciphertext, or ran out of memory");

thread_local! {
    static INSIDE: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// How long this thread has spent in calls to SEAL.
pub fn time_inside() -> Duration {
    INSIDE.get()
}

fn call(function: impl FnOnce() -> Status) -> Result<()> {
    let start = Instant::now();
    let status = function();
    INSIDE.set(INSIDE.get() + start.elapsed());
    (status == 0).then_some(()).ok_or(FAILED)
}

/// Owns something on SEAL's heap.
struct Object(Ptr, Destructor);

// SAFETY: SEAL's objects belong to no thread, and the pools that they allocate from take a lock.
unsafe impl Send for Object {}

impl Object {
    fn new(destructor: Destructor, create: impl FnOnce(*mut Ptr) -> Status) -> Result<Self> {
        let mut pointer = null_mut();
        call(|| create(&raw mut pointer))?;
        Ok(Self(pointer, destructor))
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the object was made with its own type's destructor, and is destroyed only here.
        let _ = call(|| unsafe { self.1(self.0) });
    }
}

pub struct Plaintext(Object);
pub struct Ciphertext(Object);
/// Encrypts under a peer's public key.
pub struct Encryptor(Object);

/// A secret key, which SEAL zeroes when it is dropped.
pub struct SecretKey {
    encryptor: Object,
    decryptor: Object,
}

/// The tables for our parameters, made once.
struct Shared {
    context: Object,
    encoder: Object,
    evaluator: Object,
    /// The parameters' hashes with one, two and three primes.
    ids: [ParametersId; 3],
}

// SAFETY: after construction SEAL only reads them, and allocates from pools that take a lock.
unsafe impl Sync for Shared {}

impl Shared {
    fn new() -> Result<Self> {
        const BFV: u8 = 1;
        // SAFETY: objects; `moduli` has the stated length, and an id is four words.
        unsafe {
            let modulus =
                |prime| Object::new(velu_Modulus_Destroy, |out| velu_Modulus_Create1(prime, out));
            let primes = PRIMES.into_iter().map(modulus).collect::<Result<Vec<_>>>()?;
            let mut moduli: Vec<_> = primes.iter().map(|prime| prime.0).collect();
            let parameters =
                Object::new(velu_EncParams_Destroy, |out| velu_EncParams_Create1(BFV, out))?;
            call(|| velu_EncParams_SetPolyModulusDegree(parameters.0, SLOTS as u64))?;
            call(|| {
                velu_EncParams_SetCoeffModulus(
                    parameters.0,
                    moduli.len() as u64,
                    moduli.as_mut_ptr(),
                )
            })?;
            call(|| velu_EncParams_SetPlainModulus2(parameters.0, PLAIN_MODULUS))?;
            let context = Object::new(velu_SEALContext_Destroy, |out| {
                velu_SEALContext_Create(parameters.0, true, 128, out)
            })?;
            let mut ids = [[0; 32]; 3];
            let levels = [
                velu_SEALContext_LastParmsId,
                velu_SEALContext_FirstParmsId,
                velu_SEALContext_KeyParmsId,
            ];
            for (id, level) in ids.iter_mut().zip(levels) {
                let mut words = [0; 4];
                call(|| level(context.0, words.as_mut_ptr()))?;
                id.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
            }
            Ok(Self {
                encoder: Object::new(velu_BatchEncoder_Destroy, |out| {
                    velu_BatchEncoder_Create(context.0, out)
                })?,
                evaluator: Object::new(velu_Evaluator_Destroy, |out| {
                    velu_Evaluator_Create(context.0, out)
                })?,
                context,
                ids,
            })
        }
    }
}

/// One party's use of SEAL, with a memory pool that is zeroed when it is dropped.
pub struct Seal {
    shared: &'static Shared,
    pool: Object,
}

impl Seal {
    pub fn new() -> Result<Self> {
        static SHARED: OnceLock<Result<Shared>> = OnceLock::new();
        let shared = SHARED.get_or_init(Shared::new).as_ref().map_err(|&error| error)?;
        // SAFETY: takes no objects.
        let create = |out| unsafe { velu_MemoryPoolHandle_New(true, out) };
        Ok(Self { shared, pool: Object::new(velu_MemoryPoolHandle_Destroy, create)? })
    }

    pub fn id(&self, layout: Layout) -> &ParametersId {
        &self.shared.ids[layout.primes - 1]
    }

    fn plaintext(&self) -> Result<Plaintext> {
        // SAFETY: objects.
        let create = |out| unsafe { velu_Plaintext_Create1(self.pool.0, out) };
        Object::new(velu_Plaintext_Destroy, create).map(Plaintext)
    }

    /// A new ciphertext, which `write` is given to fill.
    fn ciphertext(&self, write: impl FnOnce(Ptr) -> Status) -> Result<Ciphertext> {
        // SAFETY: objects.
        let create = |out| unsafe { velu_Ciphertext_Create1(self.pool.0, out) };
        let object = Object::new(velu_Ciphertext_Destroy, create)?;
        call(|| write(object.0))?;
        Ok(Ciphertext(object))
    }

    /// # Safety
    /// `save` must be the function for `object`'s type.
    unsafe fn save(&self, save: Save, object: &Object, layout: Layout) -> Result<Vec<u8>> {
        let (mut bytes, mut written) = (vec![0; layout.seal_bytes()], 0);
        // SAFETY: objects, and SEAL writes no more than the length that it is given.
        call(|| unsafe {
            save(object.0, bytes.as_mut_ptr(), bytes.len() as u64, 0, &raw mut written)
        })?;
        (written as usize == bytes.len())
            .then(|| layout.to_wire(self.id(layout), &bytes))
            .ok_or(FAILED)
    }

    /// # Safety
    /// `load` must be the function for the type of `object`, which is live.
    unsafe fn load(&self, load: Load, object: Ptr, bytes: &[u8]) -> Status {
        let (context, start) = (self.shared.context.0, bytes.as_ptr().cast_mut());
        // SAFETY: objects, and SEAL only reads `bytes`, within their length.
        unsafe { load(object, context, start, bytes.len() as u64, &mut 0) }
    }

    /// A new key, and the public key as it goes on the wire.
    pub fn generate(&self) -> Result<(SecretKey, Vec<u8>)> {
        let context = self.shared.context.0;
        // SAFETY: objects. The encryptor and the decryptor copy the key.
        unsafe {
            let generator = Object::new(velu_KeyGenerator_Destroy, |out| {
                velu_KeyGenerator_Create1(context, out)
            })?;
            let secret = Object::new(velu_SecretKey_Destroy, |out| {
                velu_KeyGenerator_SecretKey(generator.0, out)
            })?;
            let public = Object::new(velu_PublicKey_Destroy, |out| {
                velu_KeyGenerator_CreatePublicKey(generator.0, true, out)
            })?;
            let key = SecretKey {
                encryptor: Object::new(velu_Encryptor_Destroy, |out| {
                    velu_Encryptor_Create(context, null_mut(), secret.0, out)
                })?,
                decryptor: Object::new(velu_Decryptor_Destroy, |out| {
                    velu_Decryptor_Create(context, secret.0, out)
                })?,
            };
            Ok((key, self.save(velu_PublicKey_Save, &public, Layout::KEY)?))
        }
    }

    pub fn read_key(&self, wire: &[u8]) -> Result<Encryptor> {
        let bytes = Layout::KEY.check(self.id(Layout::KEY), wire)?;
        // SAFETY: objects. The encryptor copies the key.
        unsafe {
            let key = Object::new(velu_PublicKey_Destroy, |out| velu_PublicKey_Create1(out))?;
            call(|| self.load(velu_PublicKey_Load, key.0, &bytes))?;
            let create = |out| velu_Encryptor_Create(self.shared.context.0, key.0, null_mut(), out);
            Object::new(velu_Encryptor_Destroy, create).map(Encryptor)
        }
    }

    pub fn read(&self, layout: Layout, wire: &[u8]) -> Result<Ciphertext> {
        self.adopt(&layout.check(self.id(layout), wire)?)
    }

    /// Loads a ciphertext in SEAL's own form, as a [`Layout`] wrote it.
    pub fn adopt(&self, bytes: &[u8]) -> Result<Ciphertext> {
        // SAFETY: `out` is a ciphertext.
        self.ciphertext(|out| unsafe { self.load(velu_Ciphertext_Load, out, bytes) })
    }

    pub fn write(&self, layout: Layout, cipher: &Ciphertext) -> Result<Vec<u8>> {
        // SAFETY: it is a ciphertext.
        unsafe { self.save(velu_Ciphertext_Save, &cipher.0, layout) }
    }

    /// Packs numbers below t into a plaintext.
    pub fn encode(&self, slots: &[u64]) -> Result<Plaintext> {
        let (plain, start) = (self.plaintext()?, slots.as_ptr().cast_mut());
        // SAFETY: objects, and SEAL only reads `slots`, within their length.
        call(|| unsafe {
            velu_BatchEncoder_Encode1(self.shared.encoder.0, slots.len() as u64, start, plain.0.0)
        })?;
        Ok(plain)
    }

    /// Encrypts under our own key, in the form for the wire: a seed stands for the second polynomial.
    pub fn encrypt_seeded(&self, key: &SecretKey, plain: &Plaintext) -> Result<Vec<u8>> {
        // SAFETY: objects.
        let cipher = self.ciphertext(|out| unsafe {
            velu_Encryptor_EncryptSymmetric(key.encryptor.0, plain.0.0, true, out, self.pool.0)
        })?;
        self.write(Layout::REQUEST, &cipher)
    }

    pub fn encrypt(&self, key: &Encryptor, plain: &Plaintext) -> Result<Ciphertext> {
        // SAFETY: objects.
        self.ciphertext(|out| unsafe {
            velu_Encryptor_Encrypt(key.0.0, plain.0.0, out, self.pool.0)
        })
    }

    pub fn decrypt(&self, key: &SecretKey, cipher: &Ciphertext) -> Result<Zeroizing<Vec<u64>>> {
        let (plain, mut slots) = (self.plaintext()?, Zeroizing::new(vec![0; SLOTS]));
        let (encoder, out) = (self.shared.encoder.0, slots.as_mut_ptr());
        // SAFETY: objects, and a plaintext decodes to exactly `SLOTS` words.
        unsafe {
            call(|| velu_Decryptor_Decrypt(key.decryptor.0, cipher.0.0, plain.0.0))?;
            call(|| velu_BatchEncoder_Decode1(encoder, plain.0.0, &mut 0, out, self.pool.0))?;
        }
        Ok(slots)
    }

    /// The largest coefficient of the noise, as a fraction of q/t. Decryption needs it below 1/2.
    #[cfg(test)]
    pub fn noise(&self, key: &SecretKey, cipher: &Ciphertext) -> Result<f64> {
        let mut noise = 0.0;
        // SAFETY: objects.
        call(|| unsafe {
            velu_Decryptor_InvariantNoise(key.decryptor.0, cipher.0.0, &raw mut noise)
        })?;
        Ok(noise)
    }

    pub fn add(&self, sum: &mut Ciphertext, other: &Ciphertext) -> Result<()> {
        // SAFETY: objects; SEAL allows its result to be its first operand.
        call(|| unsafe { velu_Evaluator_Add(self.shared.evaluator.0, sum.0.0, other.0.0, sum.0.0) })
    }

    pub fn multiply(&self, product: &mut Ciphertext, plain: &Plaintext) -> Result<()> {
        let (evaluator, product) = (self.shared.evaluator.0, product.0.0);
        // SAFETY: as for `add`.
        call(|| unsafe {
            velu_Evaluator_MultiplyPlain(evaluator, product, plain.0.0, product, self.pool.0)
        })
    }

    /// Drops the last prime.
    pub fn switch_down(&self, cipher: &mut Ciphertext) -> Result<()> {
        let (evaluator, cipher) = (self.shared.evaluator.0, cipher.0.0);
        // SAFETY: as for `add`.
        call(|| unsafe { velu_Evaluator_ModSwitchToNext1(evaluator, cipher, cipher, self.pool.0) })
    }
}
