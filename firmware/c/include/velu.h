/* Velu's login client. Generated from firmware/c/src by cbindgen; do not edit. */

#ifndef VELU_H
#define VELU_H

#include <stddef.h>
#include <stdint.h>

// The stack that a registration or a login needs on a Cortex-M, with 4 KiB for the callbacks.
#define VELU_STACK_BYTES 65536

// The size of the buffers, which hold one message in each direction.
#define VELU_BUFFER_BYTES 12800

// How a call ended. Later versions may add codes; treat any that is unknown as a failure.
enum velu_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Success.
  VELU_STATUS_OK = 0,
  // A wrong password, an unknown user, or an exchange that was tampered with.
  VELU_STATUS_DENIED = 1,
  // The name has an account already.
  VELU_STATUS_NAME_TAKEN = 2,
  // The server takes registrations only by invitation.
  VELU_STATUS_REGISTRATION_CLOSED = 3,
  // The server is at one of its limits.
  VELU_STATUS_SERVER_BUSY = 4,
  // The server refused for another reason.
  VELU_STATUS_REFUSED = 5,
  // The server broke the protocol.
  VELU_STATUS_BAD_MESSAGE = 6,
  // A frame was damaged or lost.
  VELU_STATUS_BAD_FRAME = 7,
  // The server speaks another version of the protocol.
  VELU_STATUS_VERSION = 8,
  // `read` or `write` failed, or returned an impossible count.
  VELU_STATUS_LINK_FAILED = 9,
  // The stream ended early.
  VELU_STATUS_LINK_CLOSED = 10,
  // `entropy` failed, or gave only zeros.
  VELU_STATUS_NO_ENTROPY = 11,
  // A pointer or a required callback is null.
  VELU_STATUS_NULL_ARGUMENT = 12,
  // The name is outside its limits.
  VELU_STATUS_BAD_NAME = 13,
  // The password's length is outside its limits.
  VELU_STATUS_BAD_PASSWORD = 14,
  // The evaluator is unknown, or was left out of this build.
  VELU_STATUS_UNSUPPORTED = 15,
  // Another exchange is using the state, or it was never zeroed.
  VELU_STATUS_STATE_IN_USE = 16,
  // The state is not aligned as a `velu_state`.
  VELU_STATUS_MISALIGNED_STATE = 17,
  // The account or the address has used up its guesses for now.
  VELU_STATUS_THROTTLED = 18,
  // The invitation is unknown, used, expired or for another name.
  VELU_STATUS_BAD_INVITATION = 19,
  // The registration did not come over TLS, or from the server's own machine.
  VELU_STATUS_NEEDS_TLS = 20,
  // A registration failed after its record was sent, so the account may exist. Log in to find out.
  VELU_STATUS_OUTCOME_UNKNOWN = 21,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum velu_status velu_status;
#else
typedef int32_t velu_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How to evaluate the OPRF. An account opens through any of them.
enum velu_evaluator
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Little computing, and 400 KB on the link.
  VELU_EVALUATOR_OT = 0,
  // No lattices and 35 KB on the link, for about twenty times the computing.
  VELU_EVALUATOR_OPUS = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum velu_evaluator velu_evaluator;
#else
typedef uint32_t velu_evaluator;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The memory of one exchange, best kept in a `static`. Its contents are private. It starts as all
// zeros, and every exchange leaves it so. If a task is killed in mid-exchange, `velu_wipe` it.
typedef struct velu_state {
  uint64_t in_use;
  uint8_t buffers[VELU_BUFFER_BYTES];
} velu_state;

// What the client needs from the firmware. Every callback runs on the caller's thread and stack,
// and must return: no `longjmp`, no exception.
typedef struct velu_platform {
  // Passed to every callback.
  void *user;
  // Waits for bytes from the server. Returns how many it stored, from 1 to `length`; 0 at the
  // stream's end; or a negative number on failure. It should time out: the client has no clock.
  int (*read)(void *user, uint8_t *bytes, size_t length);
  // Sends bytes without waiting for more. Returns how many it took, from 1 to `length`, or a
  // negative number on failure.
  int (*write)(void *user, const uint8_t *bytes, size_t length);
  // Fills `bytes` from a cryptographic random generator. Returns 0 on success.
  int (*entropy)(void *user, uint8_t *bytes, size_t length);
  // Called between the pieces of every long computation, to feed a watchdog or show progress.
  // It may be null.
  void (*hook)(void *user);
} velu_platform;

// A name and a password. Both are used byte for byte, so give text in Unicode's normal form C.
typedef struct velu_account {
  // 1 to 255 bytes of UTF-8 without control characters, and then a zero.
  const char *name;
  // Any bytes.
  const uint8_t *password;
  // From 1 to 1024.
  size_t password_length;
  // A `velu_evaluator`.
  uint32_t evaluator;
  // For a registration, the 16 bytes that `velu user invite` prints in hex. It may be null.
  const uint8_t *invitation;
} velu_account;

// What an exchange yields. Erase it with `velu_wipe` after use.
typedef struct velu_keys {
  // The key that the server now holds too. Zeros after a registration.
  uint8_t session_key[32];
  // A name for the session key that is safe to show. Zeros after a registration.
  uint8_t fingerprint[16];
  // A key that only this password opens, the same every time. The server never learns it.
  uint8_t export_key[32];
} velu_keys;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes an account, over a fresh stream to the server. It presumes a trusted server and link.
//
// # Safety
// As for `velu_login`.
velu_status velu_register(struct velu_state *state,
                          const struct velu_platform *platform,
                          const struct velu_account *account,
                          struct velu_keys *keys);

// Logs in, over a fresh stream to the server. After any failure, `keys` is all zeros.
//
// # Safety
// Every pointer, here and in the structures, is null or valid until the call returns. Only the
// callbacks may use `state` meanwhile, and `keys` overlaps nothing else.
velu_status velu_login(struct velu_state *state,
                       const struct velu_platform *platform,
                       const struct velu_account *account,
                       struct velu_keys *keys);

// Zeroes memory in a way that the compiler cannot remove. A null pointer is ignored.
//
// # Safety
// `bytes` is null, or points to `length` writable bytes.
void velu_wipe(void *bytes, size_t length);

// A status in English. The text is never null, and lasts for ever.
const char *velu_status_text(int32_t status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VELU_H */
