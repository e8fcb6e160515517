// What the tests of velu_client share: a connection to a real server on this machine.

#define _DEFAULT_SOURCE
#undef NDEBUG
#include <arpa/inet.h>
#include <assert.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "velu.h"

static velu_client client;
static int port, server = -1;

#define EXPECT(call, wanted) expect(__LINE__, call, VELU_STATUS_##wanted)
#define OK(call) EXPECT(call, OK)
// A failure must stick, and leave nothing in the client but a mark, a status and a wait.
#define FAILS(call, wanted) do { \
    EXPECT(call, wanted); \
    assert(all_zeros((uint8_t *)&client + 16, sizeof client - 16)); \
    EXPECT(velu_step(&client), wanted); \
} while (0)

static inline void expect(int line, velu_status got, velu_status wanted) {
    if (got == wanted) return;
    fprintf(stderr, "line %d: '%s', and not '%s'\n", line, velu_status_text(got), velu_status_text(wanted));
    exit(1);
}

static inline int all_zeros(const void *bytes, size_t length) {
    const uint8_t *byte = bytes;
    return byte[0] == 0 && memcmp(byte, byte + 1, length - 1) == 0;
}

static inline int link_read(void *user, uint8_t *bytes, size_t length) {
    (void)user;
    return (int)recv(server, bytes, length, 0);
}

static inline int link_write(void *user, const uint8_t *bytes, size_t length) {
    (void)user;
    return (int)send(server, bytes, length, MSG_NOSIGNAL);
}

static const velu_platform PLATFORM = {.read = link_read, .write = link_write};

static inline void open_client(void) {
    uint8_t seed[32];
    velu_close(&client);
    assert(all_zeros(&client, sizeof client) && getentropy(seed, sizeof seed) == 0);
    OK(velu_open(&client, sizeof client, seed));
}

static inline void connect_client(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    struct timeval timeout = {.tv_sec = 120};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (server >= 0) close(server);
    server = socket(AF_INET, SOCK_STREAM, 0);
    assert(setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    assert(setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    assert(connect(server, (struct sockaddr *)&address, sizeof address) == 0);
    open_client();
}

static inline velu_status run(velu_status started) {
    return started == VELU_STATUS_OK ? velu_run(&client, &PLATFORM) : started;
}

static inline velu_credentials account(const char *name, const char *password, velu_suite suite) {
    int has_realm = suite == VELU_SUITE_HYBRID || suite == VELU_SUITE_COMPACT;
    return (velu_credentials){
        .name = name,
        .password = (const uint8_t *)password,
        .password_length = strlen(password),
        .realm = has_realm ? "example.com" : NULL,
        .suite = suite,
    };
}

static inline velu_status sign_up(const velu_credentials *credentials) {
    connect_client();
    return run(velu_start_registration(&client, credentials, NULL));
}

static inline velu_status log_in(const velu_credentials *credentials) {
    connect_client();
    return run(velu_start_login(&client, credentials, 0));
}

static inline velu_status say(const char *text) {
    return run(velu_start_message(&client, (const uint8_t *)text, strlen(text)));
}

struct item {
    size_t length;
    uint8_t bytes[VELU_MAX_DATA + 1];
};

static inline struct item get(velu_item which) {
    struct item item;
    OK(velu_get(&client, which, item.bytes, sizeof item.bytes, &item.length));
    return item;
}

static inline int same(struct item a, struct item b) {
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static inline struct item get_ticket(void) {
    OK(run(velu_start_ticket(&client)));
    return get(VELU_ITEM_TICKET);
}

static inline velu_status resume(const struct item *ticket, uint32_t flags) {
    connect_client();
    return run(velu_start_resumption(&client, ticket->bytes, ticket->length, flags));
}
