/* Not C: once preprocessed, it names the folder of lib/ for this compiler, or says why there is none. */

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
velu_none "it is big-endian"

#elif defined(__linux__) && defined(__x86_64__) && defined(__LP64__)
velu_abi "x86_64-unknown-linux-gnu"
#elif defined(__linux__) && defined(__aarch64__) && defined(__LP64__)
velu_abi "aarch64-unknown-linux-gnu"
#elif defined(__APPLE__) && defined(__x86_64__)
velu_abi "x86_64-apple-darwin"
#elif defined(__APPLE__) && defined(__aarch64__)
velu_abi "aarch64-apple-darwin"

#elif defined(__arm__)
#  if !defined(__ARM_ARCH_PROFILE) || __ARM_ARCH_PROFILE != 'M'
velu_none "the flags name no Cortex-M. If -mcpu is set on a target alone, put it in VELU_FLAGS too"
#  elif __ARM_ARCH == 7 && !defined(__ARM_FEATURE_DSP)
velu_none "a Cortex-M3's long multiply is not constant-time. For the slower Armv6-M library, which has none, set VELU_FLAGS to -mcpu=cortex-m0"
#  elif !defined(__ARM_FEATURE_DSP)
velu_abi "armv6-m"
#  elif defined(__ARM_FP)
velu_abi "armv7e-m-fpu"
#  else
velu_abi "armv7e-m"
#  endif

#elif defined(__riscv)
#  if __riscv_xlen != 32
velu_none "it is 64-bit RISC-V. If -march is set on a target alone, put it in VELU_FLAGS too"
#  elif defined(__riscv_32e)
velu_none "RV32E has too few registers"
#  elif !defined(__riscv_mul) || !(defined(__riscv_compressed) || defined(__riscv_zca))
velu_none "the RISC-V library needs the extensions M and C"
#  elif !defined(__riscv_float_abi_soft)
velu_none "the RISC-V library is for -mabi=ilp32, and cannot be linked with a float ABI"
#  else
velu_abi "rv32imc"
#  endif

#elif defined(__XTENSA__)
velu_none "it is Xtensa, as in the ESP32, S2 and S3. The ESP32-C3 and C6 are RISC-V, and have one"
#else
velu_none "it is neither a Cortex-M nor RV32IMC. For a host, build one with scripts/c-library"
#endif
