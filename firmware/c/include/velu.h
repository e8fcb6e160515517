/* Velu's login client. Generated from firmware/c/src by cbindgen; do not edit. */

#ifndef VELU_H
#define VELU_H

#include <stddef.h>
#include <stdint.h>

// The stack that `velu_register` or `velu_login` needs on a microcontroller, with 4 KiB for the callbacks.
#define VELU_STACK_BYTES 65536

// The size of the buffers, which hold one message in each direction.
#define VELU_BUFFER_BYTES 12800

// The stack that any call on a `velu_client` needs on a microcontroller, in `hybrid` and `compact`.
// The other suites need `VELU_STACK_BYTES`. Add your own frames, and your interrupts'.
#define VELU_CLIENT_STACK_BYTES 35840

// The same for a resumed session, and for `VELU_STRETCH_SMALL` in a library with `compact` alone.
#define VELU_SMALL_STACK_BYTES 12800

// The most bytes in a ticket, in any version. Keep this much flash for one, and its length.
#define VELU_MAX_TICKET 160

// The most bytes in a message of a session, or in its reply.
#define VELU_MAX_DATA 4066

// A flag for a login or a resumption: another operation will follow at once. That saves a round
// trip, since the server's acceptance, or its refusal, then comes with that operation's reply.
#define VELU_MORE_FOLLOWS 1

// How a call ended. Later versions may add codes; treat any that is unknown as a failure.
// `velu_register` and `velu_login` give none above `VELU_STATUS_OUTCOME_UNKNOWN`.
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
  // Another call is using the state or the client, or it was never zeroed, or has been moved.
  VELU_STATUS_STATE_IN_USE = 16,
  // The state or the client is not aligned as its type is.
  VELU_STATUS_MISALIGNED_STATE = 17,
  // The account or the address has used up its guesses for now.
  VELU_STATUS_THROTTLED = 18,
  // The invitation is unknown, used, expired or for another name.
  VELU_STATUS_BAD_INVITATION = 19,
  // The registration did not come over TLS, or from the server's own machine.
  VELU_STATUS_NEEDS_TLS = 20,
  // A registration, an enrolment or a change of password failed after its record was sent, so
  // the server may have stored it. Log in with the new password to find out.
  VELU_STATUS_OUTCOME_UNKNOWN = 21,
  // Not a failure: call `velu_step` again.
  VELU_STATUS_AGAIN = 22,
  // Not a failure: send what `velu_output` gives.
  VELU_STATUS_WANT_WRITE = 23,
  // Not a failure: pass what arrives to `velu_input`.
  VELU_STATUS_WANT_READ = 24,
  // The client is all zeros: it was never opened, or has been closed.
  VELU_STATUS_NOT_OPEN = 25,
  // The call does not fit what the client has done so far.
  VELU_STATUS_WRONG_ORDER = 26,
  // An unknown flag, item or preset, an impossible length, a reserved field that is not zero, a
  // label that is not UTF-8, or a buffer inside the client.
  VELU_STATUS_BAD_ARGUMENT = 27,
  // The client, or a buffer for a result, is too small.
  VELU_STATUS_TOO_SMALL = 28,
  // More data than `VELU_MAX_DATA`, or more messages than a session can have.
  VELU_STATUS_TOO_LONG = 29,
  // The suite is unknown, was left out of this build, or cannot do this.
  VELU_STATUS_NO_SUITE = 30,
  // The realm is outside its limits, or the suite has none.
  VELU_STATUS_BAD_REALM = 31,
  // The text is not an enrolment's code, or is one for another suite.
  VELU_STATUS_BAD_CODE = 32,
  // The bytes do not start as a ticket does. Erased flash gives this.
  VELU_STATUS_NO_TICKET = 33,
  // The ticket is damaged, or from a later version.
  VELU_STATUS_DAMAGED_TICKET = 34,
  // The server says that the ticket has ended. That can be forged: keep it until a login succeeds.
  VELU_STATUS_BAD_TICKET = 35,
  // The server issues no tickets.
  VELU_STATUS_TICKETS_OFF = 36,
  // A resumed session asked for a ticket or a new password, or a login for a second ticket.
  VELU_STATUS_NEEDS_LOGIN = 37,
  // The account is locked until an operator lifts that. Do not retry.
  VELU_STATUS_LOCKED = 38,
  // The prepared OTs have expired.
  VELU_STATUS_NOT_PREPARED = 39,
  // A registration was for another realm than the server's.
  VELU_STATUS_OTHER_REALM = 40,
  // The server does not serve the suite.
  VELU_STATUS_SUITE_OFF = 41,
  // The server does not serve the evaluator.
  VELU_STATUS_EVALUATOR_OFF = 42,
  // The server's backend cannot be reached, and has not seen the data.
  VELU_STATUS_BACKEND_DOWN = 43,
  // The backend did not answer in time. It may have acted on the data.
  VELU_STATUS_BACKEND_SLOW = 44,
  // The backend's reply was over the server's limit. It may have acted on the data.
  VELU_STATUS_BACKEND_TOO_LONG = 45,
  // The backend reported an error. It may have acted on the data.
  VELU_STATUS_BACKEND_FAILED = 46,
  // A sealed message was altered, replayed or reordered.
  VELU_STATUS_DECRYPTION_FAILED = 47,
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

// What `velu_get` can give.
enum velu_item
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // After a login or a resumption, the key that the server holds too: 32 bytes, or 64 in RFC 9807.
  VELU_ITEM_SESSION_KEY = 1,
  // A name for that key which is safe to show: 16 bytes.
  VELU_ITEM_FINGERPRINT = 2,
  // A key that only the password opens, and that the server never learns: 32 bytes, or 64 in
  // RFC 9807. A resumption gives none.
  VELU_ITEM_EXPORT_KEY = 3,
  // The reply to a message, until the next operation starts.
  VELU_ITEM_REPLY = 4,
  // The ticket, until the next operation starts. Whoever copies it can resume as the account.
  VELU_ITEM_TICKET = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum velu_item velu_item;
#else
typedef uint32_t velu_item;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Argon2id's preset. Under another than its registration's, a login is denied.
enum velu_stretch
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // 32 KiB, on the stack.
  VELU_STRETCH_DEVICE = 0,
  // 8 KiB, as `--argon2 small`. It is not memory-hard.
  VELU_STRETCH_SMALL = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum velu_stretch velu_stretch;
#else
typedef uint32_t velu_stretch;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An OPRF and a key exchange. An account has one suite, and looks absent under any other.
enum velu_suite
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // That of `velu_login`. Prefer `hybrid` for new accounts.
  VELU_SUITE_DEFAULT = 1,
  // CSIKE and CSI-FiSh. Only a library built with the feature `isogeny` has it.
  VELU_SUITE_ISOGENY = 2,
  // RFC 9807, which is not post-quantum. Only a library built with the feature `rfc9807` has it.
  VELU_SUITE_RFC9807 = 3,
  // The same, with its key exchange over Curve25519.
  VELU_SUITE_RFC9807_CURVE25519 = 4,
  // A curve OPRF, the isogeny OPRF and CPaceOQUAKE+.
  VELU_SUITE_HYBRID = 5,
  // The same without the isogeny OPRF.
  VELU_SUITE_COMPACT = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum velu_suite velu_suite;
#else
typedef uint32_t velu_suite;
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
  // Fills `bytes` from a cryptographic random generator. Returns 0 on success. `velu_run` does
  // not use it.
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

// One connection to the server: 8 KiB on a 32-bit processor, best kept in a `static`. It starts as
// all zeros, its contents are private, and it must not move while it is open.
//
// Any failure or misuse ends the connection and erases every secret in the client. Each later call
// gives the same status, until `velu_open` or `velu_close`. The exception is a client that a call
// cannot use at all, because it is null, misaligned, too small, not zeroed, moved or in use: that is
// untouched, so check what `velu_open` gives.
//
// No call keeps a pointer, and each is safe if every pointer is null or valid until it returns,
// no output overlaps another argument, and no other thread uses the client meanwhile.
typedef struct velu_client {
  uint64_t mark;
  size_t opaque[2046];
} velu_client;

// An account. Zero it, and then set what you need. Text and passwords are used byte for byte, so
// give them in Unicode's normal form C.
typedef struct velu_credentials {
  // 1 to 255 bytes of UTF-8 without control characters, and then a zero.
  const char *name;
  // Any bytes.
  const uint8_t *password;
  // From 1 to 1024.
  size_t password_length;
  // The server's `--realm`, in `hybrid` and `compact`. Null is the empty realm.
  const char *realm;
  // A `velu_suite`.
  uint32_t suite;
  // A `velu_stretch`.
  uint32_t stretch;
  // A `velu_evaluator`. Suites without the isogeny OPRF ignore which.
  uint32_t evaluator;
  // Zeros, for later versions.
  size_t reserved[4];
} velu_credentials;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Zeroes memory in a way that the compiler cannot remove. A null pointer is ignored.
//
// # Safety
// `bytes` is null, or points to `length` writable bytes.
void velu_wipe(void *bytes, size_t length);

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

// A status in English. The text is never null, and lasts for ever.
const char *velu_status_text(int32_t status);

// Readies a client for a fresh stream to the server. It is all zeros, or has failed or been closed.
//
// `size` is `sizeof *client`; a library with the `isogeny` suite needs an array of two, and its
// size. `seed` is 32 new bytes from a cryptographic random generator; wipe them afterwards.
//
// # Safety
// As `velu_client` says.
velu_status velu_open(struct velu_client *client, size_t size, const uint8_t *seed);

// Ends the connection at any point, and leaves the client all zeros. It gives
// `VELU_STATUS_OUTCOME_UNKNOWN` if that abandons a record which the server may have stored, so
// call it when the link fails too. If a task is killed inside a call, `velu_wipe` its client.
//
// # Safety
// As `velu_client` says.
velu_status velu_close(struct velu_client *client);

// After `VELU_STATUS_THROTTLED`, the seconds that the server says to wait; otherwise 0. Anyone on
// the link can forge that, so wait no longer than you can afford to.
//
// # Safety
// As `velu_client` says.
uint32_t velu_retry_after(const struct velu_client *client);

// Copies a `velu_item` out, between operations, and sets `*length` to its length. The rest of the
// buffer is zeroed, and all of it after a failure. After `VELU_STATUS_TOO_SMALL`, `*length` is what
// would have been enough, but that ends the connection like any failure. `VELU_MAX_DATA` bytes hold any
// reply, and `VELU_MAX_TICKET` any ticket.
//
// # Safety
// As `velu_client` says.
velu_status velu_get(struct velu_client *client,
                     uint32_t item,
                     uint8_t *bytes,
                     size_t capacity,
                     size_t *length);

// Derives `length` bytes from the session key, for another protocol. The server gets the same from
// the same label, context and length; under any others the keys are unrelated. `label` is UTF-8.
// After a failure, `key` is all zeros.
//
// # Safety
// As `velu_client` says.
velu_status velu_export(struct velu_client *client,
                        const char *label,
                        const uint8_t *context,
                        size_t context_length,
                        uint8_t *key,
                        size_t length);

// Checks a stored ticket without a connection. Unless `seconds` is null, it is set to how long the
// ticket had left when it was issued, or to 0 after a failure. It needs `VELU_SMALL_STACK_BYTES`.
//
// # Safety
// Each pointer is null or valid.
velu_status velu_check_ticket(const uint8_t *ticket, size_t length, uint32_t *seconds);

// Starts to make an account, on a fresh connection. It presumes a trusted server and link.
// `invitation` is null, or the 16 bytes that `velu user invite` prints in hex.
//
// # Safety
// As `velu_client` says.
velu_status velu_start_registration(struct velu_client *client,
                                    const struct velu_credentials *credentials,
                                    const uint8_t *invitation);

// Starts to make an account over any link, on a fresh connection. `code` is the text that
// `velu user invite --suite` prints, for the same suite as the credentials.
//
// # Safety
// As `velu_client` says.
velu_status velu_start_enrolment(struct velu_client *client,
                                 const struct velu_credentials *credentials,
                                 const char *code);

// Starts to prepare the OTs of a `hybrid` login, on a fresh connection. They are nearly all of its
// bytes, and need no name or password. The connection's login then uses them, whatever its evaluator.
//
// # Safety
// As `velu_client` says.
velu_status velu_start_preparation(struct velu_client *client);

// Starts a login, on a fresh connection or after a preparation. `flags` is 0 or `VELU_MORE_FOLLOWS`.
//
// # Safety
// As `velu_client` says.
velu_status velu_start_login(struct velu_client *client,
                             const struct velu_credentials *credentials,
                             uint32_t flags);

// Starts a session with a ticket, on a fresh connection. The ticket does not change, and serves
// again. `flags` is 0 or `VELU_MORE_FOLLOWS`.
//
// # Safety
// As `velu_client` says.
velu_status velu_start_resumption(struct velu_client *client,
                                  const uint8_t *ticket,
                                  size_t length,
                                  uint32_t flags);

// Starts to send up to `VELU_MAX_DATA` bytes in a session, and to take the reply.
//
// # Safety
// As `velu_client` says.
velu_status velu_start_message(struct velu_client *client, const uint8_t *data, size_t length);

// Starts to get a ticket, in the session of a login. Each login gets at most one.
//
// # Safety
// As `velu_client` says.
velu_status velu_start_ticket(struct velu_client *client);

// Starts to give the account these credentials, which have its name, in the session of a login.
// That ends the account's tickets, changes its export key, and is the connection's last operation.
//
// # Safety
// As `velu_client` says.
velu_status velu_start_password_change(struct velu_client *client,
                                       const struct velu_credentials *credentials);

// Computes at most one slice of the operation, and says what comes next: `VELU_STATUS_AGAIN`,
// `VELU_STATUS_WANT_WRITE`, `VELU_STATUS_WANT_READ`, `VELU_STATUS_OK` once the operation is
// complete, or a failure. The client has no clock, so time out yourself, with `velu_close`.
//
// # Safety
// As `velu_client` says.
velu_status velu_step(struct velu_client *client);

// Draws out up to `capacity` bytes for the server, and sets `*length` to how many; 0 if there are
// none just now. They are given once, so ask for no more than the link will take. It computes
// nothing, and needs little stack.
//
// # Safety
// As `velu_client` says.
velu_status velu_output(struct velu_client *client,
                        uint8_t *bytes,
                        size_t capacity,
                        size_t *length);

// Takes bytes from the server, up to the end of one message, and sets `*taken` to how many; 0 if
// none are wanted just now. Offer the rest again at the next `VELU_STATUS_WANT_READ`. It needs
// little time or stack.
//
// # Safety
// As `velu_client` says.
velu_status velu_input(struct velu_client *client,
                       const uint8_t *bytes,
                       size_t length,
                       size_t *taken);

// Runs the operation that has been started to its end, and blocks meanwhile. It calls `hook` after
// every step, and never reads beyond the message that is due. Of the stated stack, the callbacks
// have all but 2 KiB.
//
// # Safety
// As `velu_client` says, and the callbacks do as `velu_platform` says.
velu_status velu_run(struct velu_client *client, const struct velu_platform *platform);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VELU_H */
