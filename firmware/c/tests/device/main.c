// A firmware with one connection, which measures the library and checks its stack.
//
// Its arguments are SUITE STRETCH NAME OPERATIONS [CODE]: two digits, a name, a letter for each
// operation in `operate`, and an enrolment's code. Its password is "secret". It has a login, the
// channel and tickets, and with EVERYTHING defined the rest of the interface too.

#include "board.h"
#include "velu.h"

// Our own frames, and the library's outermost, lie this far below a caller and are not erased.
enum { UNERASED_WORDS = 64 };

#ifdef ISOGENY
static velu_client client[2];
#else
static velu_client client[1];
#endif
static velu_credentials account = {.password = (const uint8_t *)"secret", .password_length = 6};
// As large as BLE's. Between operations it holds their results.
static uint8_t packet[244];
static int link_in, link_out;
static uint32_t ticks, longest, *deepest = stack_top, *caller;

static void require(velu_status status) {
    if (status != VELU_STATUS_OK) board_fail(velu_status_text(status));
}

// After every call, the stack below must be untouched or zero.
static void inspect(uint32_t spent) {
    ticks += spent;
    if (spent > longest) longest = spent;
    uint32_t *word = stack_bottom;
    while (*word == PAINT) word++;
    if (word < deepest) deepest = word;
    for (; word < caller - UNERASED_WORDS; word++) {
        if (*word != 0 && *word != PAINT) board_fail("the stack was not erased");
    }
}

#define COUNTED(call) __extension__({ \
    uint32_t before = board_ticks(); \
    velu_status outcome = call; \
    ticks += board_ticks_since(before); \
    outcome; \
})

#define INSPECTED(call) __extension__({ \
    caller = board_stack_pointer(); \
    uint32_t before = board_ticks(); \
    velu_status outcome = call; \
    inspect(board_ticks_since(before)); \
    outcome; \
})

// Runs the operation that has been started.
static void finish(velu_status started) {
    static size_t arrived, taken;
    require(started);
    for (;;) {
        size_t count;
        velu_status status = INSPECTED(velu_step(client));
        if (status == VELU_STATUS_WANT_WRITE) {
            if (taken < arrived) board_fail("the server sent out of turn");
            require(COUNTED(velu_output(client, packet, sizeof packet, &count)));
            board_write(link_out, packet, count);
        } else if (status == VELU_STATUS_WANT_READ) {
            if (taken == arrived) taken = 0, arrived = board_read(link_in, packet, sizeof packet);
            if (arrived == 0) require(VELU_STATUS_LINK_CLOSED);
            require(COUNTED(velu_input(client, packet + taken, arrived - taken, &count)));
            taken += count;
        } else if (status != VELU_STATUS_AGAIN) {
            require(status);
            return;
        }
    }
}

static void say_hex(const char *name, const uint8_t *bytes, size_t length) {
    board_say(name);
    for (size_t i = 0; i < length; i++) {
        const char digits[] = {"0123456789abcdef"[bytes[i] >> 4], "0123456789abcdef"[bytes[i] & 15], 0};
        board_say(digits);
    }
    board_say("\n");
}

static void say_number(const char *name, uint32_t number) {
    const uint8_t bytes[] = {(uint8_t)(number >> 24), (uint8_t)(number >> 16), (uint8_t)(number >> 8), (uint8_t)number};
    say_hex(name, bytes, sizeof bytes);
}

static int entropy(void *user, uint8_t *bytes, size_t length) {
    (void)user;
    return board_read(board_open("seed", READ_ONLY), bytes, length) != length;
}

#ifdef EVERYTHING
static int read_link(void *user, uint8_t *bytes, size_t length) {
    (void)user;
    return (int)board_read(link_in, bytes, length);
}

static int write_link(void *user, const uint8_t *bytes, size_t length) {
    (void)user;
    board_write(link_out, bytes, length);
    return (int)length;
}

static const velu_platform PLATFORM = {NULL, read_link, write_link, entropy, NULL};

static void in_one_call(__typeof__(velu_login) *call) {
    static velu_state state;
    static velu_keys keys;
    const velu_account single = {account.name, account.password, account.password_length, account.evaluator, NULL};
    require(call(&state, &PLATFORM, &single, &keys));
    // Its wipe is a function, whose saved registers lie below the rest.
    caller = board_stack_pointer();
    uint32_t *word = stack_bottom;
    while (*word == PAINT) word++;
    for (int i = 0; i < 8; i++) word[i] = 0;
    inspect(0);
}
#endif

static size_t get(velu_item item) {
    size_t length;
    require(INSPECTED(velu_get(client, item, packet, sizeof packet, &length)));
    return length;
}

static void operate(char operation, const char *code) {
    size_t length;
    (void)code;
    switch (operation) {
    case 'l':
        finish(INSPECTED(velu_start_login(client, &account, 0)));
        break;
    case 't':
        finish(INSPECTED(velu_start_ticket(client)));
        length = get(VELU_ITEM_TICKET);
        board_write(board_open("ticket", WRITE_ONLY), packet, length);
        break;
    case 'r':
        length = board_read(board_open("ticket", READ_ONLY), packet, sizeof packet);
        require(INSPECTED(velu_check_ticket(packet, length, NULL)));
        finish(INSPECTED(velu_start_resumption(client, packet, length, VELU_MORE_FOLLOWS)));
        break;
    case 'm':
        finish(INSPECTED(velu_start_message(client, (const uint8_t *)"21.5", 4)));
        say_hex("reply=", packet, get(VELU_ITEM_REPLY));
        say_hex("session=", packet, get(VELU_ITEM_FINGERPRINT));
        break;
#ifdef EVERYTHING
    case 'g':
        finish(INSPECTED(velu_start_registration(client, &account, NULL)));
        break;
    case 'e':
        finish(INSPECTED(velu_start_enrolment(client, &account, code)));
        break;
    case 'p':
        finish(INSPECTED(velu_start_preparation(client)));
        break;
    case 'c':
        finish(INSPECTED(velu_start_password_change(client, &account)));
        break;
    case 'x':
        require(INSPECTED(velu_export(client, "label", NULL, 0, packet, 32)));
        break;
    case 'o':
        account.evaluator = VELU_EVALUATOR_OPUS;
        break;
    case 'b':
        require(INSPECTED(velu_start_login(client, &account, 0)));
        require(INSPECTED(velu_run(client, &PLATFORM)));
        break;
    case 'G':
        in_one_call(velu_register);
        break;
    case 'L':
        in_one_call(velu_login);
        break;
#endif
    default:
        board_fail("an operation is unknown");
    }
}

// Ends the word at `text`, and returns the next.
static char *split(char *text) {
    while (*text && *text != ' ') text++;
    if (*text) *text++ = 0;
    return text;
}

int main(void) {
#ifdef EVERYTHING
    static char arguments[96];
#else
    static char arguments[40];
#endif
    board_arguments(arguments, sizeof arguments);
    account.suite = (uint32_t)(arguments[0] - '0');
    account.stretch = (uint32_t)(arguments[2] - '0');
    account.name = arguments + 4;
    char *operations = split(arguments + 4), *code = split(operations);
    link_in = board_open(":tt", READ_ONLY);
    link_out = board_open(":tt", WRITE_ONLY);

    if (entropy(NULL, packet, 32) != 0) require(VELU_STATUS_NO_ENTROPY);
    require(INSPECTED(velu_open(client, sizeof client, packet)));
    while (*operations) operate(*operations++, code);
    require(COUNTED(velu_close(client)));

    say_number("calibration=0x", board_calibrate());
    say_number("ticks=0x", ticks);
    say_number("longest=0x", longest);
    say_number("stack=0x", (uint32_t)((uintptr_t)stack_top - (uintptr_t)deepest));
    return 0;
}
