// A sensor on the step interface, in an event loop that never blocks on the server.
//
//     sensor HOST PORT REALM NAME TICKET_FILE READING <PASSWORD
//
// It resumes if it has a ticket, and otherwise logs in to a `hybrid` account and gets one. Then it
// sends its reading, and prints the reply. With lwIP or BLE, `pump` is the body of a work item that
// the callbacks for received and sent data schedule.

#define _DEFAULT_SOURCE
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "velu.h"

// Bytes that the link or the client has not taken yet.
struct packet {
    uint8_t bytes[244];
    size_t start, end;
};

static velu_client client;
static struct packet in, out;
static int fd = -1;

// Does one bounded piece of whatever is due. Returns what velu_step does, or a failure of the link.
static velu_status pump(void) {
    if (out.start < out.end) {
        ssize_t sent = send(fd, out.bytes + out.start, out.end - out.start, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0) return errno == EAGAIN ? VELU_STATUS_WANT_WRITE : VELU_STATUS_LINK_FAILED;
        out.start += (size_t)sent;
        return VELU_STATUS_AGAIN;
    }
    // A failure sticks, so the next step reports any of velu_output's or velu_input's.
    velu_status status = velu_step(&client);
    if (status == VELU_STATUS_WANT_WRITE) {
        out.start = 0;
        velu_output(&client, out.bytes, sizeof out.bytes, &out.end);
        return VELU_STATUS_AGAIN;
    }
    if (status != VELU_STATUS_WANT_READ) return status;
    if (in.start == in.end) {
        ssize_t arrived = recv(fd, in.bytes, sizeof in.bytes, MSG_DONTWAIT);
        if (arrived < 0) return errno == EAGAIN ? VELU_STATUS_WANT_READ : VELU_STATUS_LINK_FAILED;
        if (arrived == 0) return VELU_STATUS_LINK_CLOSED;
        in.start = 0, in.end = (size_t)arrived;
    }
    size_t taken;
    velu_input(&client, in.bytes + in.start, in.end - in.start, &taken);
    in.start += taken;
    return VELU_STATUS_AGAIN;
}

// The event loop, until the operation that has been started ends. Other tasks would run in it too.
static velu_status complete(void) {
    for (;;) {
        velu_status status = pump();
        if (status == VELU_STATUS_AGAIN) continue;
        if (status != VELU_STATUS_WANT_READ && status != VELU_STATUS_WANT_WRITE) return status;
        struct pollfd event = {.fd = fd, .events = status == VELU_STATUS_WANT_READ ? POLLIN : POLLOUT};
        if (poll(&event, 1, 60000) <= 0) return VELU_STATUS_LINK_FAILED;
    }
}

// Each login and each resumption takes a fresh connection, and a fresh seed.
static velu_status reconnect(const char *host, const char *port) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    velu_close(&client);
    if (fd >= 0) close(fd);
    in.start = in.end = out.start = out.end = 0;
    if (getaddrinfo(host, port, &hints, &found) != 0) return VELU_STATUS_LINK_FAILED;
    fd = socket(found->ai_family, SOCK_STREAM, 0);
    int connected = fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) == 0;
    freeaddrinfo(found);
    if (!connected) return VELU_STATUS_LINK_FAILED;

    uint8_t seed[32];
    if (getentropy(seed, sizeof seed) != 0) return VELU_STATUS_NO_ENTROPY;
    velu_status status = velu_open(&client, sizeof client, seed);
    velu_wipe(seed, sizeof seed);
    return status;
}

static velu_status resume(const char *path) {
    uint8_t ticket[VELU_MAX_TICKET];
    FILE *flash = fopen(path, "rb");
    if (!flash) return VELU_STATUS_NO_TICKET;
    size_t length = fread(ticket, 1, sizeof ticket, flash);
    fclose(flash);
    velu_start_resumption(&client, ticket, length, VELU_MORE_FOLLOWS);
    velu_wipe(ticket, sizeof ticket);
    return complete();
}

static velu_status log_in(const char *realm, const char *name) {
    char password[1026] = "";
    if (!fgets(password, sizeof password, stdin)) password[0] = '\0';
    const velu_credentials credentials = {
        .name = name,
        .password = (const uint8_t *)password,
        .password_length = strcspn(password, "\r\n"),
        .realm = realm,
        .suite = VELU_SUITE_HYBRID,
    };
    velu_start_login(&client, &credentials, VELU_MORE_FOLLOWS);
    velu_wipe(password, sizeof password);
    return complete();
}

static velu_status keep_ticket(const char *path) {
    uint8_t ticket[VELU_MAX_TICKET];
    size_t length;
    velu_start_ticket(&client);
    velu_status status = complete();
    if (status == VELU_STATUS_OK) status = velu_get(&client, VELU_ITEM_TICKET, ticket, sizeof ticket, &length);
    if (status != VELU_STATUS_OK) return status;
    umask(077);
    FILE *flash = fopen(path, "wb");
    if (!flash || (fwrite(ticket, 1, length, flash) != length) | (fclose(flash) != 0)) perror(path);
    velu_wipe(ticket, sizeof ticket);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 7) {
        fprintf(stderr, "usage: %s HOST PORT REALM NAME TICKET_FILE READING <PASSWORD\n", argv[0]);
        return 2;
    }
    velu_status status = reconnect(argv[1], argv[2]);
    if (status == VELU_STATUS_OK) status = resume(argv[5]);
    // Anyone on the link can forge BAD_TICKET, so firmware should limit how often it gets here.
    if (status == VELU_STATUS_NO_TICKET || status == VELU_STATUS_DAMAGED_TICKET || status == VELU_STATUS_BAD_TICKET) {
        fprintf(stderr, "logging in: %s\n", velu_status_text(status));
        status = reconnect(argv[1], argv[2]);
        if (status == VELU_STATUS_OK) status = log_in(argv[3], argv[4]);
        if (status == VELU_STATUS_OK) status = keep_ticket(argv[5]);
    }

    static uint8_t reply[VELU_MAX_DATA];
    size_t length = 0;
    if (status == VELU_STATUS_OK) {
        velu_start_message(&client, (const uint8_t *)argv[6], strlen(argv[6]));
        status = complete();
    }
    if (status == VELU_STATUS_OK) status = velu_get(&client, VELU_ITEM_REPLY, reply, sizeof reply, &length);
    velu_close(&client);
    if (status != VELU_STATUS_OK) {
        fprintf(stderr, "error: %s\n", velu_status_text(status));
        return status == VELU_STATUS_DENIED ? 1 : 2;
    }
    printf("%.*s\n", (int)length, (const char *)reply);
    return 0;
}
