#include "flash.h"

/* One cache of two ways serves code and data. A miss is shorter if it continues the last transfer,
 * which stays open for 64 cycles. */
unsigned rp2350_read(struct flash *flash, uint32_t line, uint64_t now) {
    uint32_t *set = &flash->tags[2 * (line % RP2350_SETS)];
    if (set[0] == line + 1 || set[1] == line + 1) return 0;
    flash->victims = flash->victims * 1664525 + 1013904223;
    set[flash->victims >> 31] = line + 1;
    unsigned cycles = line == flash->last_miss + 1 && now <= flash->transfer_end + 64 ? 52 : 112;
    flash->last_miss = line;
    flash->transfer_end = now + cycles;
    return cycles;
}

unsigned nrf52840_fetch(struct flash *flash, uint32_t line, uint64_t now) {
    if (!flash->cache_on) return nrf52840_read(flash, line, now);
    uint32_t *tag = &flash->tags[line % NRF52840_LINES];
    if (*tag == line + 1) return 0;
    *tag = line + 1;
    return 3;
}

/* Data passes the cache by. */
unsigned nrf52840_read(struct flash *flash, uint32_t line, uint64_t now) {
    (void)flash, (void)line, (void)now;
    return 2;
}
