// Every misuse of a velu_client gives its status, and leaves no key in the client or in a buffer.
//
//     client_misuse PORT

#include "support.h"

static velu_credentials user;
static struct item ticket;
static uint8_t buffer[256];
static size_t length;
static const uint8_t SEED[32] = {1};

// Each in a session of its own, with a key in the buffer beforehand.
#define IN_SESSION(call, wanted) do { \
    OK(resume(&ticket, VELU_MORE_FOLLOWS)); \
    memset(buffer, 0xff, sizeof buffer); \
    FAILS(call, wanted); \
} while (0)
#define WHEN_FRESH(call, wanted) do { open_client(); FAILS(call, wanted); } while (0)
#define WITH(change, wanted) do { \
    velu_credentials given = user; \
    change; \
    WHEN_FRESH(velu_start_login(&client, &given, 0), wanted); \
    WHEN_FRESH(velu_start_registration(&client, &given, NULL), wanted); \
    WHEN_FRESH(velu_start_enrolment(&client, &given, ""), wanted); \
} while (0)

static void every_call_gives(velu_client *memory, velu_status wanted) {
    uint8_t outputs[3][32];
    size_t counts[] = {1, 1, 1};
    memset(outputs, 0xff, sizeof outputs);
    const velu_status got[] = {
        velu_start_registration(memory, &user, NULL),
        velu_start_enrolment(memory, &user, ""),
        velu_start_preparation(memory),
        velu_start_login(memory, &user, 0),
        velu_start_resumption(memory, ticket.bytes, ticket.length, 0),
        velu_start_message(memory, NULL, 0),
        velu_start_ticket(memory),
        velu_start_password_change(memory, &user),
        velu_step(memory),
        velu_input(memory, SEED, 1, &counts[0]),
        velu_output(memory, outputs[0], 32, &counts[1]),
        velu_run(memory, &PLATFORM),
        velu_get(memory, VELU_ITEM_SESSION_KEY, outputs[1], 32, &counts[2]),
        velu_export(memory, "label", NULL, 0, outputs[2], 32),
    };
    for (size_t i = 0; i < sizeof got / sizeof *got; i++) expect(__LINE__, got[i], wanted);
    assert(all_zeros(outputs, sizeof outputs) && all_zeros(counts, sizeof counts) && velu_retry_after(memory) == 0);
}

static void is_unusable(velu_client *memory, velu_status wanted) {
    every_call_gives(memory, wanted);
    expect(__LINE__, velu_open(memory, sizeof *memory, SEED), wanted);
    expect(__LINE__, velu_close(memory), wanted);
}

static void reenter(void *calls) {
    is_unusable(&client, VELU_STATUS_STATE_IN_USE);
    ++*(int *)calls;
}

static void clients(void) {
    static velu_client other;
    is_unusable(NULL, VELU_STATUS_NULL_ARGUMENT);
    is_unusable((velu_client *)((uintptr_t)&other + 1), VELU_STATUS_MISALIGNED_STATE);
    every_call_gives(&other, VELU_STATUS_NOT_OPEN);
    EXPECT(velu_open(&other, sizeof &other, SEED), TOO_SMALL);
    OK(velu_close(&other));
    assert(all_zeros(&other, sizeof other));
    memset(&other, 0xa5, sizeof other);
    is_unusable(&other, VELU_STATUS_STATE_IN_USE);
    open_client();
    other = client;
    is_unusable(&other, VELU_STATUS_STATE_IN_USE);

    int calls = 0;
    connect_client();
    OK(velu_start_login(&client, &user, 0));
    OK(velu_run(&client, &(velu_platform){&calls, link_read, link_write, NULL, reenter}));
    assert(calls > 0);
    FAILS(velu_open(&client, sizeof client, SEED), WRONG_ORDER);
    every_call_gives(&client, VELU_STATUS_WRONG_ORDER);
    FAILS(velu_open(&client, sizeof client, NULL), NULL_ARGUMENT);
    FAILS(velu_open(&client, sizeof client, (const uint8_t[32]){0}), NO_ENTROPY);
    OK(velu_open(&client, sizeof client, SEED));
}

static void credentials(void) {
    static char long_text[257];
    memset(long_text, 'x', 256);
    WITH(given.name = NULL, NULL_ARGUMENT);
    WITH(given.name = "", BAD_NAME);
    WITH(given.name = "\xff", BAD_NAME);
    WITH(given.name = long_text, BAD_NAME);
    WITH(given.password = NULL, NULL_ARGUMENT);
    WITH(given.password_length = 0, BAD_PASSWORD);
    WITH(given.password_length = SIZE_MAX, BAD_PASSWORD);
    WITH(given.realm = "\n", BAD_REALM);
    WITH(given.realm = "\xff", BAD_REALM);
    WITH(given.realm = long_text, BAD_REALM);
    WITH(given.suite = VELU_SUITE_DEFAULT, BAD_REALM);
    WITH(given.suite = 0, NO_SUITE);
    WITH(given.suite = 256 + VELU_SUITE_COMPACT, NO_SUITE);
    WITH(given.stretch = 2, BAD_ARGUMENT);
    WITH(given.evaluator = 2, UNSUPPORTED);
    WITH(given.reserved[3] = 1, BAD_ARGUMENT);
    WHEN_FRESH(velu_start_login(&client, NULL, 0), NULL_ARGUMENT);
    WHEN_FRESH(velu_start_login(&client, &user, 2), BAD_ARGUMENT);
    WHEN_FRESH(velu_start_enrolment(&client, &user, NULL), NULL_ARGUMENT);
    WHEN_FRESH(velu_start_enrolment(&client, &user, "velu1-compact-short"), BAD_CODE);
    WHEN_FRESH(velu_start_enrolment(&client, &user, "velu1-hybrid-0123456789abcdefghijklmnopqrstuv"), BAD_CODE);
}

static void tickets(void) {
    uint32_t seconds = 1;
    for (size_t i = 0; i < ticket.length; i++) {
        struct item damaged = ticket;
        damaged.bytes[i] ^= 4;
        velu_status wanted = i < 2 ? VELU_STATUS_NO_TICKET : VELU_STATUS_DAMAGED_TICKET;
        expect(__LINE__, velu_check_ticket(damaged.bytes, damaged.length, &seconds), wanted);
        expect(__LINE__, velu_check_ticket(ticket.bytes, i, NULL), wanted);
    }
    assert(seconds == 0);
    EXPECT(velu_check_ticket(NULL, 1, NULL), NULL_ARGUMENT);
    memset(buffer, 0xff, sizeof buffer);
    WHEN_FRESH(velu_start_resumption(&client, buffer, ticket.length, 0), NO_TICKET);
    WHEN_FRESH(velu_start_resumption(&client, ticket.bytes, ticket.length - 1, 0), DAMAGED_TICKET);
    WHEN_FRESH(velu_start_resumption(&client, ticket.bytes, SIZE_MAX, 0), BAD_ARGUMENT);
    WHEN_FRESH(velu_start_resumption(&client, NULL, ticket.length, 0), NULL_ARGUMENT);
    WHEN_FRESH(velu_start_resumption(&client, ticket.bytes, ticket.length, 2), BAD_ARGUMENT);
}

static void order(void) {
    WHEN_FRESH(velu_start_message(&client, NULL, 0), WRONG_ORDER);
    WHEN_FRESH(velu_start_ticket(&client), WRONG_ORDER);
    WHEN_FRESH(velu_start_password_change(&client, &user), WRONG_ORDER);
    WHEN_FRESH(velu_export(&client, "label", NULL, 0, buffer, 32), WRONG_ORDER);
    for (uint32_t item = VELU_ITEM_SESSION_KEY; item <= VELU_ITEM_TICKET; item++) {
        WHEN_FRESH(velu_get(&client, item, buffer, sizeof buffer, &length), WRONG_ORDER);
        if (item < VELU_ITEM_EXPORT_KEY) continue;
        IN_SESSION(velu_get(&client, item, buffer, sizeof buffer, &length), WRONG_ORDER);
        assert(all_zeros(buffer, sizeof buffer));
    }
    WHEN_FRESH((velu_start_login(&client, &user, 0), velu_start_login(&client, &user, 0)), WRONG_ORDER);
    IN_SESSION(velu_start_login(&client, &user, 0), WRONG_ORDER);
    IN_SESSION(velu_start_registration(&client, &user, NULL), WRONG_ORDER);
    IN_SESSION(velu_start_enrolment(&client, &user, ""), WRONG_ORDER);
    IN_SESSION(velu_start_preparation(&client), WRONG_ORDER);
    IN_SESSION(velu_start_resumption(&client, ticket.bytes, ticket.length, 0), WRONG_ORDER);
    IN_SESSION(velu_start_ticket(&client), NEEDS_LOGIN);
    IN_SESSION(velu_start_password_change(&client, &user), NEEDS_LOGIN);
    IN_SESSION((velu_start_message(&client, NULL, 0), velu_start_message(&client, NULL, 0)), WRONG_ORDER);
    IN_SESSION((say("a"), velu_start_message(&client, NULL, 0), velu_get(&client, VELU_ITEM_REPLY, buffer, 8, &length)), WRONG_ORDER);
}

static void buffers(void) {
    uint8_t *inside = (uint8_t *)&client + 100;
    IN_SESSION(velu_get(&client, VELU_ITEM_SESSION_KEY, buffer, 31, &length), TOO_SMALL);
    assert(length == 32 && all_zeros(buffer, 31) && buffer[31] == 0xff);
    IN_SESSION(velu_get(&client, VELU_ITEM_SESSION_KEY, buffer, 32, NULL), NULL_ARGUMENT);
    assert(all_zeros(buffer, 32));
    IN_SESSION(velu_get(&client, VELU_ITEM_SESSION_KEY, buffer, 32, (size_t *)((uintptr_t)&length + 1)), BAD_ARGUMENT);
    IN_SESSION(velu_get(&client, VELU_ITEM_SESSION_KEY, NULL, 32, &length), NULL_ARGUMENT);
    IN_SESSION(velu_get(&client, VELU_ITEM_SESSION_KEY, buffer, SIZE_MAX, &length), BAD_ARGUMENT);
    IN_SESSION(velu_get(&client, VELU_ITEM_SESSION_KEY, inside, 32, &length), BAD_ARGUMENT);
    IN_SESSION(velu_get(&client, 0, buffer, 32, &length), BAD_ARGUMENT);
    IN_SESSION(velu_export(&client, NULL, NULL, 0, buffer, 32), NULL_ARGUMENT);
    assert(all_zeros(buffer, 32));
    IN_SESSION(velu_export(&client, "\xff", NULL, 0, buffer, 32), BAD_ARGUMENT);
    IN_SESSION(velu_export(&client, "label", NULL, 1, buffer, 32), NULL_ARGUMENT);
    IN_SESSION(velu_export(&client, "label", NULL, 0, NULL, 32), NULL_ARGUMENT);
    IN_SESSION(velu_export(&client, "label", NULL, 0, buffer, 0), BAD_ARGUMENT);
    IN_SESSION(velu_start_message(&client, ticket.bytes, VELU_MAX_DATA + 1), TOO_LONG);
    IN_SESSION(velu_start_message(&client, NULL, 1), NULL_ARGUMENT);
    IN_SESSION(velu_start_message(&client, inside, 1), BAD_ARGUMENT);
    IN_SESSION(velu_input(&client, NULL, 1, &length), NULL_ARGUMENT);
    IN_SESSION(velu_input(&client, buffer, 1, NULL), NULL_ARGUMENT);
    IN_SESSION(velu_input(&client, buffer, SIZE_MAX, &length), BAD_ARGUMENT);
    IN_SESSION(velu_output(&client, NULL, 1, &length), NULL_ARGUMENT);
    IN_SESSION(velu_output(&client, buffer, 1, NULL), NULL_ARGUMENT);
}

static int read_count(void *count, uint8_t *bytes, size_t capacity) {
    (void)bytes, (void)capacity;
    return *(int *)count;
}

static int write_count(void *count, const uint8_t *bytes, size_t capacity) {
    (void)bytes, (void)capacity;
    return *(int *)count;
}

static velu_status message_over(const velu_platform *platform) {
    OK(velu_start_message(&client, NULL, 0));
    return velu_run(&client, platform);
}

static velu_status answered_with(const uint8_t *bytes, size_t count) {
    for (velu_status status;;) {
        switch (status = velu_step(&client)) {
        case VELU_STATUS_WANT_WRITE: velu_output(&client, buffer, sizeof buffer, &length); break;
        case VELU_STATUS_WANT_READ: velu_input(&client, bytes, count, &length); break;
        case VELU_STATUS_AGAIN: break;
        default: return status;
        }
    }
}

// The client's own frame is sound, and has the number that is due, but the other direction's key.
static velu_status reflected(void) {
    uint8_t frame[64];
    size_t count;
    OK(velu_start_message(&client, NULL, 0));
    while (velu_step(&client) == VELU_STATUS_AGAIN) {}
    OK(velu_output(&client, frame, sizeof frame, &count));
    return answered_with(frame, count);
}

static void links(void) {
    int counts[] = {-1, 1 << 20, 0};
    WHEN_FRESH(velu_step(&client), WRONG_ORDER);
    WHEN_FRESH(velu_run(&client, &PLATFORM), WRONG_ORDER);
    IN_SESSION(message_over(NULL), NULL_ARGUMENT);
    IN_SESSION(message_over(&(velu_platform){.read = link_read}), NULL_ARGUMENT);
    IN_SESSION(message_over(&(velu_platform){.write = link_write}), NULL_ARGUMENT);
    for (int i = 0; i < 3; i++) {
        velu_platform bad_write = {&counts[i], link_read, write_count, NULL, NULL};
        velu_platform bad_read = {&counts[i], read_count, link_write, NULL, NULL};
        IN_SESSION(message_over(&bad_write), LINK_FAILED);
        if (counts[i] != 0) IN_SESSION(message_over(&bad_read), LINK_FAILED);
        if (counts[i] == 0) IN_SESSION(message_over(&bad_read), LINK_CLOSED);
    }
    IN_SESSION((velu_start_message(&client, NULL, 0), answered_with((const uint8_t *)"\4Ve\1", 5)), BAD_FRAME);
    IN_SESSION((velu_start_message(&client, NULL, 0), answered_with((const uint8_t *)"\4Ve\77", 5)), VERSION);
    IN_SESSION(reflected(), DECRYPTION_FAILED);
}

int main(int argc, char **argv) {
    assert(argc == 2);
    port = atoi(argv[1]);
    user = account("misuse", "secret", VELU_SUITE_COMPACT);
    OK(sign_up(&user));
    OK(log_in(&user));
    ticket = get_ticket();
    clients();
    credentials();
    tickets();
    order();
    buffers();
    links();
    assert(strstr(velu_status_text(VELU_STATUS_LOCKED), "locked"));
    assert(strstr(velu_status_text(VELU_STATUS_DECRYPTION_FAILED), "sealed"));
    return 0;
}
