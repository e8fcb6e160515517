//! The functions of `guards.cpp`. None of them unwinds.

use std::ffi::{c_int, c_long, c_void};

// This crate builds SEAL and links it. Its own interface cannot set or read coefficients.
use sealy as _;

pub type Ptr = *mut c_void;
/// What SEAL's functions return: zero on success.
pub type Status = c_long;

unsafe extern "C" {
    pub fn velu_Modulus_Create1(value: u64, out: *mut Ptr) -> Status;
    pub fn velu_Modulus_Destroy(this: Ptr) -> Status;
    pub fn velu_EncParams_Create1(scheme: u8, out: *mut Ptr) -> Status;
    pub fn velu_EncParams_SetPolyModulusDegree(this: Ptr, degree: u64) -> Status;
    pub fn velu_EncParams_SetCoeffModulus(this: Ptr, count: u64, moduli: *mut Ptr) -> Status;
    pub fn velu_EncParams_SetPlainModulus2(this: Ptr, modulus: u64) -> Status;
    pub fn velu_EncParams_Destroy(this: Ptr) -> Status;
    pub fn velu_SEALContext_Create(
        parameters: Ptr,
        chain: bool,
        security: c_int,
        out: *mut Ptr,
    ) -> Status;
    pub fn velu_SEALContext_KeyParmsId(this: Ptr, id: *mut u64) -> Status;
    pub fn velu_SEALContext_FirstParmsId(this: Ptr, id: *mut u64) -> Status;
    pub fn velu_SEALContext_LastParmsId(this: Ptr, id: *mut u64) -> Status;
    pub fn velu_SEALContext_Destroy(this: Ptr) -> Status;
    pub fn velu_MemoryPoolHandle_New(zeroing: bool, out: *mut Ptr) -> Status;
    pub fn velu_MemoryPoolHandle_Destroy(this: Ptr) -> Status;
    pub fn velu_Plaintext_Create1(pool: Ptr, out: *mut Ptr) -> Status;
    pub fn velu_Plaintext_Destroy(this: Ptr) -> Status;
    pub fn velu_Ciphertext_Create1(pool: Ptr, out: *mut Ptr) -> Status;
    pub fn velu_Ciphertext_Save(
        this: Ptr,
        bytes: *mut u8,
        capacity: u64,
        compression: u8,
        written: *mut i64,
    ) -> Status;
    pub fn velu_Ciphertext_Load(
        this: Ptr,
        context: Ptr,
        bytes: *mut u8,
        length: u64,
        read: *mut i64,
    ) -> Status;
    pub fn velu_Ciphertext_Destroy(this: Ptr) -> Status;
    pub fn velu_PublicKey_Create1(out: *mut Ptr) -> Status;
    pub fn velu_PublicKey_Save(
        this: Ptr,
        bytes: *mut u8,
        capacity: u64,
        compression: u8,
        written: *mut i64,
    ) -> Status;
    pub fn velu_PublicKey_Load(
        this: Ptr,
        context: Ptr,
        bytes: *mut u8,
        length: u64,
        read: *mut i64,
    ) -> Status;
    pub fn velu_PublicKey_Destroy(this: Ptr) -> Status;
    pub fn velu_SecretKey_Destroy(this: Ptr) -> Status;
    pub fn velu_KeyGenerator_Create1(context: Ptr, out: *mut Ptr) -> Status;
    pub fn velu_KeyGenerator_SecretKey(this: Ptr, out: *mut Ptr) -> Status;
    pub fn velu_KeyGenerator_CreatePublicKey(this: Ptr, seeded: bool, out: *mut Ptr) -> Status;
    pub fn velu_KeyGenerator_Destroy(this: Ptr) -> Status;
    pub fn velu_BatchEncoder_Create(context: Ptr, out: *mut Ptr) -> Status;
    pub fn velu_BatchEncoder_Encode1(this: Ptr, count: u64, slots: *mut u64, plain: Ptr) -> Status;
    pub fn velu_BatchEncoder_Decode1(
        this: Ptr,
        plain: Ptr,
        count: *mut u64,
        slots: *mut u64,
        pool: Ptr,
    ) -> Status;
    pub fn velu_BatchEncoder_Destroy(this: Ptr) -> Status;
    pub fn velu_Encryptor_Create(context: Ptr, public: Ptr, secret: Ptr, out: *mut Ptr) -> Status;
    pub fn velu_Encryptor_Encrypt(this: Ptr, plain: Ptr, cipher: Ptr, pool: Ptr) -> Status;
    pub fn velu_Encryptor_EncryptSymmetric(
        this: Ptr,
        plain: Ptr,
        seeded: bool,
        cipher: Ptr,
        pool: Ptr,
    ) -> Status;
    pub fn velu_Encryptor_Destroy(this: Ptr) -> Status;
    pub fn velu_Decryptor_Create(context: Ptr, secret: Ptr, out: *mut Ptr) -> Status;
    pub fn velu_Decryptor_Decrypt(this: Ptr, cipher: Ptr, plain: Ptr) -> Status;
    #[cfg(test)]
    pub fn velu_Decryptor_InvariantNoise(this: Ptr, cipher: Ptr, noise: *mut f64) -> Status;
    pub fn velu_Decryptor_Destroy(this: Ptr) -> Status;
    pub fn velu_Evaluator_Create(context: Ptr, out: *mut Ptr) -> Status;
    pub fn velu_Evaluator_Add(this: Ptr, a: Ptr, b: Ptr, sum: Ptr) -> Status;
    pub fn velu_Evaluator_MultiplyPlain(
        this: Ptr,
        cipher: Ptr,
        plain: Ptr,
        product: Ptr,
        pool: Ptr,
    ) -> Status;
    pub fn velu_Evaluator_ModSwitchToNext1(this: Ptr, from: Ptr, to: Ptr, pool: Ptr) -> Status;
    pub fn velu_Evaluator_Destroy(this: Ptr) -> Status;
}
