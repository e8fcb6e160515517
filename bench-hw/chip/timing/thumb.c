/* The encodings are those of the Armv7-M Architecture Reference Manual, chapters A5 and A6. */
#include "thumb.h"

enum { SP = 1 << 13, LR = 1 << 14, PC = 1 << 15 };

static unsigned bits(unsigned word, int high, int low) {
    return word >> low & ((2u << (high - low)) - 1);
}

static bool bit(unsigned word, int at) { return word >> at & 1; }

/* The register in three or four bits, as a set. In four, 15 means none or the program counter. */
static uint16_t low(unsigned word, int at) { return 1 << bits(word, at + 2, at); }
static uint16_t any(unsigned word, int at) { return 1 << bits(word, at + 3, at) & ~PC; }

static struct instruction compute(enum kind kind, uint16_t results, uint16_t operands) {
    return (struct instruction){.kind = kind, .results = results, .operands = operands};
}

static struct instruction branch(enum jump jump, uint16_t operands) {
    return (struct instruction){.kind = BRANCH, .jump = jump, .operands = operands};
}

static struct instruction move(enum kind kind, bool loads, uint16_t data, uint16_t address) {
    return (struct instruction){
        .kind = kind,
        .jump = loads && data & PC ? COMPUTED : NEVER,
        .address = address,
        .results = loads ? data : 0,
        .late = loads ? 0 : data,
        .words = __builtin_popcount(data),
    };
}

static struct instruction single(bool loads, uint16_t data, uint16_t base, uint16_t index) {
    struct instruction it = move(loads ? LOAD : STORE, loads, data, base | index);
    it.indexed = index;
    it.literal = !base;
    return it;
}

static struct instruction narrow_registers(unsigned h) {
    if (!bit(h, 10)) {
        unsigned op = bits(h, 9, 6);
        bool compares = op == 8 || op == 10 || op == 11, unary = op == 9 || op == 15;
        struct instruction it = compute(op == 13 ? MULTIPLY : PLAIN, compares ? 0 : low(h, 0),
                                        low(h, 3) | (unary ? 0 : low(h, 0)));
        it.slow_flags = op == 13;
        return it;
    }
    unsigned op = bits(h, 9, 8);
    uint16_t d = 1 << (bit(h, 7) << 3 | bits(h, 2, 0));
    if (op == 3 || d == PC) return branch(COMPUTED, any(h, 3));
    return compute(PLAIN, op == 1 ? 0 : d, any(h, 3) | (op == 2 ? 0 : d));
}

static struct instruction narrow_miscellany(unsigned h) {
    switch (bits(h, 11, 8)) {
    case 0: return compute(PLAIN, SP, SP);
    case 1: case 3: case 9: case 11: return branch(MAYBE, low(h, 0));
    case 2: case 10: return compute(PLAIN, low(h, 0), low(h, 3));
    case 4: case 5: return move(MULTIPLE, false, bits(h, 7, 0) | (bit(h, 8) ? LR : 0), SP);
    case 12: case 13: return move(MULTIPLE, true, bits(h, 7, 0) | (bit(h, 8) ? PC : 0), SP);
    case 15: return (struct instruction){.governs = h & 15 ? 4 - __builtin_ctz(h) : 0};
    default: return compute(SYSTEM, 0, 0);
    }
}

static struct instruction narrow(unsigned h) {
    switch (h >> 11) {
    case 0: case 1: case 2: return compute(PLAIN, low(h, 0), low(h, 3));
    case 3: return compute(PLAIN, low(h, 0), low(h, 3) | (bit(h, 10) ? 0 : low(h, 6)));
    case 4: case 20: return compute(PLAIN, low(h, 8), 0);
    case 5: return compute(PLAIN, 0, low(h, 8));
    case 6: case 7: return compute(PLAIN, low(h, 8), low(h, 8));
    case 8: return narrow_registers(h);
    case 9: return single(true, low(h, 8), 0, 0);
    case 10: case 11: return single(bits(h, 11, 9) >= 3, low(h, 0), low(h, 3), low(h, 6));
    case 18: case 19: return single(bit(h, 11), low(h, 8), SP, 0);
    case 21: return compute(PLAIN, low(h, 8), SP);
    case 22: case 23: return narrow_miscellany(h);
    case 24: case 25: return move(MULTIPLE, bit(h, 11), bits(h, 7, 0), low(h, 8));
    case 26: case 27: return branch(MAYBE, 0);
    case 28: return branch(ALWAYS, 0);
    default: return single(bit(h, 11), low(h, 0), low(h, 3), 0);
    }
}

/* Pairs, table branches, and exclusive or ordered accesses. */
static struct instruction wide_pair(unsigned h, unsigned l) {
    if (bit(h, 8) || bit(h, 5)) {
        struct instruction it = move(PAIR, bit(h, 4), any(l, 12) | any(l, 8), any(h, 0));
        it.words = 2;
        return it;
    }
    if ((h & 0xfff0) == 0xe8d0 && (l & 0xffe0) == 0xf000) return single(true, PC, any(h, 0), any(l, 0));
    return single(bit(h, 4), any(l, 12), any(h, 0), 0);
}

static struct instruction wide_coprocessor(unsigned h, unsigned l) {
    struct instruction it = compute(PLAIN, 0, 0);
    if ((h & 0xefe0) == 0xec40) {
        it = move(VMOV, bit(h, 4), any(l, 12) | any(h, 0), 0);
        it.words = 2;
    } else if ((h & 0xef20) == 0xed00) {
        it = move(bit(l, 8) ? PAIR : bit(h, 4) ? LOAD : STORE, bit(h, 4), 0, any(h, 0));
        it.words = 1 + bit(l, 8);
    } else if (!bit(h, 9)) {
        it = move(MULTIPLE, bit(h, 4), 0, any(h, 0));
        it.words = bits(l, 7, 0);
    } else if (bit(l, 4)) {
        it = move(VMOV, bit(h, 4), any(l, 12), 0);
        it.words = 1;
    }
    return it;
}

static struct instruction wide_immediate(unsigned h, unsigned l) {
    if (bit(l, 15)) {
        if (l & 0x5000) return branch(ALWAYS, 0);
        if (bits(h, 9, 7) != 7) return branch(MAYBE, 0);
        return compute(bits(h, 6, 4) == 2 ? PLAIN : SYSTEM, bits(h, 6, 5) == 3 ? any(l, 8) : 0, 0);
    }
    if (!bit(h, 9)) {
        bool shifted = bit(h, 10) || bit(l, 14), moves = bits(h, 8, 5) == 2 && !any(h, 0);
        struct instruction it = compute(shifted && !moves ? SHIFTED : PLAIN, any(l, 8), any(h, 0));
        it.slow_flags = it.kind == SHIFTED && bit(h, 4);
        return it;
    }
    unsigned op = bits(h, 8, 4);
    bool has_rn = op != 4 && op != 12, keeps_rd = op == 12 || op == 22;
    return compute(PLAIN, any(l, 8), (has_rn ? any(h, 0) : 0) | (keeps_rd ? any(l, 8) : 0));
}

static struct instruction wide_registers(unsigned h, unsigned l) {
    struct instruction it = compute(MULTIPLY, any(l, 8), any(h, 0) | any(l, 0));
    if (!bit(h, 8)) {
        bool extends_and_adds = !bit(h, 7) && bit(l, 7) && any(h, 0);
        it.kind = extends_and_adds ? SHIFTED : PLAIN;
    } else if (!bit(h, 7)) {
        it.late = any(l, 12);
    } else if (bits(l, 7, 4) == 15) {
        it.kind = DIVIDE;
    } else {
        it.results |= any(l, 12);
        it.late = bit(h, 6) ? it.results : 0;
    }
    return it;
}

static struct instruction wide(unsigned h, unsigned l) {
    if (h >> 11 == 30) return wide_immediate(h, l);
    if (bit(h, 10)) return wide_coprocessor(h, l);
    if (h >> 11 == 31) {
        if (bit(h, 9)) return wide_registers(h, l);
        bool indexed = !bit(h, 7) && !bits(l, 11, 6) && any(h, 0);
        uint16_t data = bits(h, 6, 5) == 2 ? 1 << bits(l, 15, 12) : any(l, 12);
        struct instruction it = single(bit(h, 4), data, any(h, 0), indexed ? any(l, 0) : 0);
        it.moved = !bit(h, 7) && bit(l, 11) && bit(l, 8) ? any(h, 0) : 0;
        return it;
    }
    if (bit(h, 9)) {
        bool shifted = l & 0x70f0, moves = bits(h, 8, 5) == 2 && !any(h, 0);
        return compute(shifted && !moves ? SHIFTED : PLAIN, any(l, 8), any(h, 0) | any(l, 0));
    }
    return bit(h, 6) ? wide_pair(h, l) : move(MULTIPLE, bit(h, 4), l, any(h, 0));
}

struct instruction decode(uint16_t first, uint16_t second) {
    struct instruction it = is_wide(first) ? wide(first, second) : narrow(first);
    it.bytes = is_wide(first) ? 4 : 2;
    return it;
}
