// Every operation of a velu_client, and every refusal, against the servers of scripts/checks/67-c-client.
//
//     client PORT STRICT_PORT HYBRID_CODE COMPACT_CODE INVITATION

#include "support.h"

// Runs an operation by steps, with at most `chunk` bytes in a call. It stops with the status of the
// moment once `messages` have gone out, if that is not 0.
static velu_status by_steps(velu_status started, size_t chunk, int messages) {
    static uint8_t in[8192], out[8192];
    size_t arrived = 0, taken = 0, pending = 0, count;
    OK(started);
    for (;;) {
        velu_status status = velu_step(&client);
        if (status != VELU_STATUS_WANT_WRITE && pending > 0) {
            assert(link_write(NULL, out, pending) == (int)pending);
            pending = 0;
            if (--messages == 0) return status;
        }
        if (status == VELU_STATUS_WANT_WRITE) {
            OK(velu_input(&client, (const uint8_t *)"early", 5, &count));
            assert(count == 0);
            size_t room = sizeof out - pending;
            OK(velu_output(&client, out + pending, chunk < room ? chunk : room, &count));
            assert(count > 0 && count <= chunk);
            pending += count;
        } else if (status == VELU_STATUS_WANT_READ) {
            OK(velu_output(&client, out, 1, &count));
            assert(count == 0);
            if (taken == arrived) {
                int length = link_read(NULL, in, sizeof in);
                assert(length > 0);
                taken = 0, arrived = (size_t)length;
            }
            velu_input(&client, in + taken, chunk < arrived - taken ? chunk : arrived - taken, &count);
            taken += count;
        } else if (status != VELU_STATUS_AGAIN) {
            return status;
        }
    }
}

static void contains_hex(const struct item *text, const uint8_t *bytes, size_t length) {
    char hex[129];
    for (size_t i = 0; i < length; i++) sprintf(hex + 2 * i, "%02x", bytes[i]);
    assert(strstr((const char *)text->bytes, hex));
}

// The backend tells what the server has derived.
static void shares_its_keys(void) {
    uint8_t key[32], other[200];
    OK(say("headers"));
    struct item headers = get(VELU_ITEM_REPLY), fingerprint = get(VELU_ITEM_FINGERPRINT);
    assert(fingerprint.length == 16);
    contains_hex(&headers, fingerprint.bytes, 16);
    OK(velu_export(&client, "psk", NULL, 0, key, sizeof key));
    contains_hex(&headers, key, sizeof key);
    OK(velu_export(&client, "psk", NULL, 0, other, sizeof other));
    assert(memcmp(key, other, 32) != 0 && !all_zeros(other + 168, 32));
    OK(velu_export(&client, "psk", key, 1, other, 32));
    assert(memcmp(key, other, 32) != 0);
}

static void echoes(size_t length, size_t chunk) {
    struct item data = {.length = length}, copy;
    for (size_t i = 0; i < length; i++) data.bytes[i] = (uint8_t)(i * i >> 3);
    copy = data;
    velu_status started = velu_start_message(&client, copy.bytes, length);
    memset(&copy, 0xff, sizeof copy);
    OK(by_steps(started, chunk, 0));
    assert(same(get(VELU_ITEM_REPLY), data));
}

static void lives(const char *name, velu_suite suite, velu_stretch stretch, size_t chunk, const char *code) {
    velu_credentials old = account(name, "old", suite), new = account(name, "new", suite);
    old.stretch = new.stretch = stretch;
    connect_client();
    OK(by_steps(code ? velu_start_enrolment(&client, &old, code) : velu_start_registration(&client, &old, NULL), chunk, 0));
    struct item export_key = get(VELU_ITEM_EXPORT_KEY);
    assert(export_key.length == (suite == VELU_SUITE_RFC9807 ? 64 : 32) && !all_zeros(export_key.bytes, 32));
    FAILS(velu_start_login(&client, &old, 0), WRONG_ORDER);
    FAILS(log_in(&new), DENIED);

    connect_client();
    OK(by_steps(velu_start_login(&client, &old, VELU_MORE_FOLLOWS), chunk, 0));
    struct item ticket = get_ticket(), session_key = get(VELU_ITEM_SESSION_KEY);
    assert(same(get(VELU_ITEM_EXPORT_KEY), export_key) && !same(session_key, export_key));
    uint32_t seconds;
    OK(velu_check_ticket(ticket.bytes, ticket.length, &seconds));
    assert(seconds > 29 * 86400 && seconds <= 30 * 86400);
    shares_its_keys();
    echoes(0, chunk), echoes(VELU_MAX_DATA, chunk), echoes(254, chunk);
    FAILS(run(velu_start_ticket(&client)), NEEDS_LOGIN);

    for (uint32_t flags = 0; flags <= VELU_MORE_FOLLOWS; flags++) {
        OK(resume(&ticket, flags));
        assert(!same(get(VELU_ITEM_SESSION_KEY), session_key));
        shares_its_keys();
    }

    OK(log_in(&old));
    OK(by_steps(velu_start_password_change(&client, &new), chunk, 0));
    struct item changed = get(VELU_ITEM_EXPORT_KEY);
    FAILS(say("more"), WRONG_ORDER);
    FAILS(resume(&ticket, 0), BAD_TICKET);
    OK(log_in(&new));
    assert(same(get(VELU_ITEM_EXPORT_KEY), changed) && !same(changed, export_key));
}

static void other_ways_in(void) {
    velu_credentials hybrid = account("hybrid", "new", VELU_SUITE_HYBRID);
    connect_client();
    OK(run(velu_start_preparation(&client)));
    OK(run(velu_start_login(&client, &hybrid, 0)));
    shares_its_keys();
    hybrid.evaluator = VELU_EVALUATOR_OPUS;
    OK(log_in(&hybrid));

    velu_credentials compact = account("compact", "new", VELU_SUITE_COMPACT);
    FAILS(log_in(&compact), DENIED);
    connect_client();
    OK(run(velu_start_preparation(&client)));
    FAILS(velu_start_login(&client, &compact, 0), NO_SUITE);
}

static int no_receipt(void *user, uint8_t *bytes, size_t length) {
    (void)user, (void)bytes, (void)length;
    return -1;
}

// A `compact` registration's record is its second message.
static void lost_receipts(void) {
    for (int way = 0; way < 3; way++) {
        const char name[] = {'l', (char)('0' + way), 0};
        velu_credentials lost = account(name, "secret", VELU_SUITE_COMPACT);
        connect_client();
        by_steps(velu_start_registration(&client, &lost, NULL), 100, 1);
        OK(velu_close(&client));
        connect_client();
        by_steps(velu_start_registration(&client, &lost, NULL), 100, 2);
        if (way == 0) EXPECT(velu_close(&client), OUTCOME_UNKNOWN);
        if (way == 1) FAILS(velu_run(&client, &(velu_platform){.read = no_receipt, .write = link_write}), OUTCOME_UNKNOWN);
        if (way == 2) FAILS(velu_start_ticket(&client), OUTCOME_UNKNOWN);
        assert(link_read(NULL, (uint8_t[1]){0}, 1) == 1);
        OK(log_in(&lost));
    }
}

static void refusals(const char *spent_code) {
    velu_credentials user = account("refused", "secret", VELU_SUITE_COMPACT);
    OK(sign_up(&user));
    FAILS(sign_up(&user), NAME_TAKEN);
    OK(log_in(&user));
    struct item ticket = get_ticket();
    FAILS(say("error"), BACKEND_FAILED);
    OK(resume(&ticket, 0));
    FAILS(say("flood"), BACKEND_TOO_LONG);
    assert(velu_retry_after(&client) == 0);

    velu_credentials spent = account("compact", "secret", VELU_SUITE_COMPACT), stranger = account("stranger", "secret", VELU_SUITE_COMPACT);
    connect_client();
    FAILS(run(velu_start_enrolment(&client, &spent, spent_code)), BAD_INVITATION);
    stranger.realm = "example.org";
    FAILS(sign_up(&stranger), OTHER_REALM);
}

// This server has the same accounts and backend, but little patience, few features and no open registration.
static void strict_refusals(const char *hex) {
    uint8_t invitation[16];
    for (int i = 0; i < 16; i++) assert(sscanf(hex + 2 * i, "%2hhx", &invitation[i]) == 1);
    velu_credentials invited = account("invited", "secret", VELU_SUITE_COMPACT);
    FAILS(sign_up(&invited), REGISTRATION_CLOSED);
    connect_client();
    OK(run(velu_start_registration(&client, &invited, invitation)));
    OK(log_in(&invited));
    FAILS(run(velu_start_ticket(&client)), TICKETS_OFF);
    OK(log_in(&invited));
    FAILS(say("silence"), BACKEND_SLOW);

    velu_credentials off = account("rfc9807", "new", VELU_SUITE_RFC9807), opus = account("hybrid", "new", VELU_SUITE_HYBRID);
    opus.evaluator = VELU_EVALUATOR_OPUS;
    FAILS(log_in(&opus), EVALUATOR_OFF);
    FAILS(log_in(&off), SUITE_OFF);

    invited.password_length--;
    FAILS(log_in(&invited), DENIED);
    FAILS(log_in(&invited), DENIED);
    FAILS(log_in(&invited), LOCKED);
}

static void throttling(void) {
    velu_credentials wrong = account("nobody", "wrong", VELU_SUITE_COMPACT);
    velu_status status;
    for (int tries = 0; (status = log_in(&wrong)) == VELU_STATUS_DENIED; tries++) assert(tries < 25);
    FAILS(status, THROTTLED);
    assert(velu_retry_after(&client) > 0 && velu_retry_after(&client) <= 3600);
    OK(velu_close(&client));
    assert(velu_retry_after(&client) == 0);
}

int main(int argc, char **argv) {
    assert(argc == 6);
    port = atoi(argv[1]);
    lives("hybrid", VELU_SUITE_HYBRID, VELU_STRETCH_DEVICE, 244, argv[3]);
    lives("compact", VELU_SUITE_COMPACT, VELU_STRETCH_SMALL, 1, argv[4]);
    lives("default", VELU_SUITE_DEFAULT, VELU_STRETCH_DEVICE, 8192, NULL);
    lives("rfc9807", VELU_SUITE_RFC9807, VELU_STRETCH_DEVICE, 20, NULL);
    other_ways_in();
    lost_receipts();
    refusals(argv[4]);
    throttling();
    port = atoi(argv[2]);
    strict_refusals(argv[5]);
    return 0;
}
