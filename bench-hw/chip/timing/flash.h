/* The wait states of each chip's flash, behind its cache. docs/cycle-model.md says what is a guess. */
#ifndef FLASH_H
#define FLASH_H

#include <stdbool.h>
#include <stdint.h>

enum { LINE_BYTES = 8, RP2350_SETS = 1024, NRF52840_LINES = 256 };

/* All zeros is an empty cache. A line is an address over LINE_BYTES, and a tag is one more. */
struct flash {
    uint32_t tags[2 * RP2350_SETS];
    uint32_t last_miss, victims;
    uint64_t transfer_end;
    bool cache_on;
};

/* The cycles that the core waits for a line of flash, if it asks at the cycle `now`. */
typedef unsigned wait_states(struct flash *flash, uint32_t line, uint64_t now);
wait_states rp2350_read, nrf52840_fetch, nrf52840_read;

#endif
