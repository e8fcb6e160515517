/* The cores' timings, from memory without wait states. docs/cycle-model.md gives their sources. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include "thumb.h"

/* The cycles of `it`, with any wait for `before`. */
typedef unsigned pipeline(const struct instruction *before, const struct instruction *it);
pipeline m4_cycles, m33_cycles;

/* What a jump adds on either core. A wide instruction at its target may straddle two words. */
unsigned refill_cycles(enum jump jump, bool straddles);

/* Entering an exception and returning, each with the floating-point registers left where they are. */
enum { EXCEPTION_CYCLES = 12 + 12 };

#endif
