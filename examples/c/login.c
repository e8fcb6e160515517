// Registers or logs in over TCP, with the password on standard input.
//
//     login register|login HOST PORT NAME
//
// Firmware differs only in its four callbacks.

#define _DEFAULT_SOURCE
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "velu.h"

struct board {
    int socket;
    unsigned long hook_calls;
};

static int board_read(void *user, uint8_t *bytes, size_t length) {
    return (int)recv(((struct board *)user)->socket, bytes, length, 0);
}

static int board_write(void *user, const uint8_t *bytes, size_t length) {
    return (int)send(((struct board *)user)->socket, bytes, length, MSG_NOSIGNAL);
}

static int board_entropy(void *user, uint8_t *bytes, size_t length) {
    (void)user;
    return getentropy(bytes, length);
}

// Firmware would feed its watchdog here.
static void board_hook(void *user) { ((struct board *)user)->hook_calls++; }

static int connect_to(const char *host, const char *port) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    // At 9,600 bit/s, what has been sent may take five minutes to arrive.
    struct timeval timeout = {.tv_sec = 360};
    if (getaddrinfo(host, port, &hints, &found) != 0) return -1;
    int fd = socket(found->ai_family, SOCK_STREAM, 0);
    if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
                    connect(fd, found->ai_addr, found->ai_addrlen) != 0)) {
        close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}

int main(int argc, char **argv) {
    int registering = argc == 5 && strcmp(argv[1], "register") == 0;
    if (argc != 5 || (!registering && strcmp(argv[1], "login") != 0)) {
        fprintf(stderr, "usage: %s register|login HOST PORT NAME <PASSWORD\n", argv[0]);
        return 2;
    }
    char password[1026] = "";
    if (!fgets(password, sizeof password, stdin)) password[0] = '\0';

    struct board board = {.socket = connect_to(argv[2], argv[3])};
    if (board.socket < 0) {
        fprintf(stderr, "error: cannot reach a server at %s, port %s\n", argv[2], argv[3]);
        return 2;
    }
    const velu_platform platform = {
        .user = &board,
        .read = board_read,
        .write = board_write,
        .entropy = board_entropy,
        .hook = board_hook,
    };
    const velu_account account = {
        .name = argv[4],
        .password = (const uint8_t *)password,
        .password_length = strcspn(password, "\r\n"),
        .evaluator = VELU_EVALUATOR_OT,
    };
    static velu_state state;
    velu_keys keys;
    velu_status status = registering ? velu_register(&state, &platform, &account, &keys)
                                     : velu_login(&state, &platform, &account, &keys);
    velu_wipe(password, sizeof password);
    close(board.socket);
    if (status != VELU_STATUS_OK) {
        fprintf(stderr, "error: %s\n", velu_status_text(status));
        return status == VELU_STATUS_DENIED ? 1 : 2;
    }

    fprintf(stderr, "the hook was called %lu times\n", board.hook_calls);
    if (!registering) {
        for (size_t i = 0; i < sizeof keys.fingerprint; i++) printf("%02x", keys.fingerprint[i]);
        printf("\n");
    }
    velu_wipe(&keys, sizeof keys);
    return 0;
}
