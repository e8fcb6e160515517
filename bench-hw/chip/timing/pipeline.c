#include "pipeline.h"

/* A division takes 2 to 12 cycles by its operands, and a special register or a barrier 1 to 4. */
enum { DIVIDE_CYCLES = 12, SYSTEM_CYCLES = 2 };

unsigned m4_cycles(const struct instruction *before, const struct instruction *it) {
    unsigned wait = ((before->results | before->moved) & it->address) != 0;
    /* Loads overlap only within one memory, and the code's is not the data's. */
    bool overlaps = before->kind == LOAD && before->literal == it->literal;
    switch (it->kind) {
    case DIVIDE: return DIVIDE_CYCLES;
    case SYSTEM: return SYSTEM_CYCLES;
    case LOAD: return 2 - overlaps + wait;
    case STORE: return 1 + it->indexed + wait;
    case PAIR: case MULTIPLE: return 1 + it->words + wait;
    case VMOV: return it->words;
    default: return 1;
    }
}

/* The registers that `it` has not yet written when the next instruction starts. */
static uint16_t m33_pending(const struct instruction *it) {
    switch (it->kind) {
    case MULTIPLY: case SHIFTED: return it->slow_flags ? 0 : it->results;
    case LOAD: case PAIR: case VMOV: return it->results;
    case MULTIPLE: return it->results ? 1 << (31 - __builtin_clz(it->results)) : 0;
    default: return 0;
    }
}

unsigned m33_cycles(const struct instruction *before, const struct instruction *it) {
    /* Nobody has published that a VMOV forwards as loads and stores do, so here it does not. */
    bool forwards = before->kind != VMOV && it->kind != VMOV;
    uint16_t needed = it->operands | it->address | (forwards ? 0 : it->late);
    unsigned wait = (m33_pending(before) & needed) != 0;
    switch (it->kind) {
    case DIVIDE: return DIVIDE_CYCLES + wait;
    case SYSTEM: return SYSTEM_CYCLES + wait;
    case PAIR: case MULTIPLE: case VMOV: return it->words + wait;
    default: return 1 + it->slow_flags + wait;
    }
}

unsigned refill_cycles(enum jump jump, bool straddles) { return 1 + (jump == COMPUTED) + straddles; }
