/* Decodes Thumb-2 as far as its timing needs: what kind each instruction is, and what it touches. */
#ifndef THUMB_H
#define THUMB_H

#include <stdbool.h>
#include <stdint.h>

enum kind {
    PLAIN,    /* Arithmetic in one stage. */
    SHIFTED,  /* Arithmetic that first shifts or extends an operand. */
    MULTIPLY,
    DIVIDE,
    LOAD,
    STORE,
    PAIR,     /* LDRD and STRD. */
    MULTIPLE, /* LDM, STM, PUSH and POP, and their floating-point twins. */
    VMOV,     /* Between the core's registers and the floating-point ones. */
    BRANCH,
    SYSTEM,   /* Barriers and special registers. */
};

enum jump { NEVER, MAYBE, ALWAYS, COMPUTED };

struct instruction {
    enum kind kind;
    enum jump jump;
    /* Sets of r0 to r15, a bit for each. `late` is an accumulator, or what a store writes. */
    uint16_t operands, address, late, results;
    /* The base that a single load or store moves on. */
    uint16_t moved;
    uint8_t bytes;
    /* How many words it moves, if it is a PAIR, a MULTIPLE or a VMOV. */
    uint8_t words;
    /* How many instructions it governs, if it is an IT. */
    uint8_t governs;
    /* Whether its address is the sum of two registers. */
    bool indexed;
    /* Whether it reads a constant from among the code. */
    bool literal;
    /* Whether it is MULS, or sets the flags from a shifted constant. */
    bool slow_flags;
};

static inline bool is_wide(uint16_t first) { return first >= 0xe800; }

struct instruction decode(uint16_t first, uint16_t second);

#endif
