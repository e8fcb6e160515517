/* Counts modelled cycles as Unicorn runs. Each block of straight code is priced once, on first sight;
 * its jump and its flash are priced each time. timing.py is the only caller. */
#include <stdlib.h>
#include <unicorn/unicorn.h>

#include "flash.h"
#include "pipeline.h"

enum { MEBIBYTE = 1 << 20, SLOTS = 1 << 18, MAX_BLOCK_BYTES = 4096 };

static const struct chip {
    pipeline *cycles;
    wait_states *fetch, *read;
    uint32_t flash, flash_bytes;
    /* Code from here up shares the bus for data, at a cycle for each word. */
    uint32_t slow_ram;
} CHIPS[] = {
    {m33_cycles, rp2350_read, rp2350_read, 0x10000000, 4 * MEBIBYTE, UINT32_MAX},
    {m4_cycles, nrf52840_fetch, nrf52840_read, 0, MEBIBYTE, 0x20000000},
};

/* timing.py mirrors the first four fields of this struct and of the next. */
struct block {
    uint64_t total_cycles, total_instructions;
    uint32_t address, bytes;
    uint32_t cycles, instructions;
    struct instruction first, last;
    bool ends_in_it;
};

struct meter {
    uint64_t cycles, stop_at, failed, used;
    const struct chip *chip;
    struct block *running;
    /* The line that the core fetched last, which it need not fetch again to run on. */
    uint32_t line;
    struct flash flash;
    struct block *slots[SLOTS], blocks[SLOTS / 2];
};

static bool price(const struct chip *chip, uc_engine *uc, struct block *block) {
    uint16_t code[MAX_BLOCK_BYTES / 2 + 1] = {0};
    if (block->bytes > MAX_BLOCK_BYTES || uc_mem_read(uc, block->address, code, block->bytes)) return false;
    unsigned governed = 0;
    for (uint32_t at = 0; at < block->bytes; at += block->last.bytes) {
        struct instruction it = decode(code[at / 2], code[at / 2 + 1]);
        if (governed && it.jump == ALWAYS) it.jump = MAYBE;
        governed = it.governs ? it.governs : governed - (governed > 0);
        if (at == 0) block->first = it;
        else block->cycles += chip->cycles(&block->last, &it);
        block->instructions++;
        block->last = it;
    }
    block->ends_in_it = governed;
    if (block->address >= chip->slow_ram) block->cycles += (block->bytes + 3) / 4;
    return true;
}

static struct block *find(struct meter *meter, uc_engine *uc, uint32_t address, uint32_t bytes) {
    uint32_t slot = address * 0x9e3779b1u >> 14;
    for (; meter->slots[slot]; slot = (slot + 1) % SLOTS) {
        struct block *block = meter->slots[slot];
        if (block->address == address && block->bytes == bytes) return block;
    }
    if (meter->used == SLOTS / 2) return NULL;
    struct block *block = meter->slots[slot] = &meter->blocks[meter->used++];
    *block = (struct block){.address = address, .bytes = bytes};
    return price(meter->chip, uc, block) ? block : NULL;
}

static void on_block(uc_engine *uc, uint64_t address, uint32_t bytes, void *context) {
    struct meter *meter = context;
    const struct chip *chip = meter->chip;
    const struct block *before = meter->running;
    if (meter->cycles >= meter->stop_at && !before->ends_in_it) {
        /* The block has not run, and comes here again when the emulator goes on. */
        meter->stop_at = UINT64_MAX;
        uc_emu_stop(uc);
        return;
    }
    struct block *block = find(meter, uc, address, bytes);
    if (!block) {
        meter->failed = address | 1;
        uc_emu_stop(uc);
        return;
    }

    uint64_t cycles = 0;
    if (before->address + before->bytes != address || before->last.jump == ALWAYS) {
        cycles += refill_cycles(before->last.jump, address % 4 && block->first.bytes == 4);
        cycles += chip->cycles(&(struct instruction){0}, &block->first);
        meter->line = UINT32_MAX;
    } else {
        cycles += chip->cycles(&before->last, &block->first);
    }
    if (address - chip->flash < chip->flash_bytes) {
        uint32_t line = address / LINE_BYTES, last = (address + bytes - 1) / LINE_BYTES;
        for (line += line == meter->line; line <= last; line++) {
            cycles += chip->fetch(&meter->flash, line, meter->cycles + cycles);
        }
        meter->line = last;
    }
    cycles += block->cycles;
    meter->cycles += cycles;
    block->total_cycles += cycles;
    block->total_instructions += block->instructions;
    meter->running = block;
}

static void on_flash_read(uc_engine *uc, uc_mem_type type, uint64_t address, int bytes, int64_t value,
                          void *context) {
    (void)uc, (void)type, (void)bytes, (void)value;
    struct meter *meter = context;
    unsigned cycles = meter->chip->read(&meter->flash, address / LINE_BYTES, meter->cycles);
    meter->cycles += cycles;
    meter->running->total_cycles += cycles;
}

/* `chip` is a place in CHIPS. Null if there is no memory, or Unicorn refuses a hook. */
struct meter *meter_attach(uc_engine *uc, unsigned chip) {
    struct meter *meter = calloc(1, sizeof *meter);
    if (!meter) return NULL;
    meter->chip = &CHIPS[chip];
    meter->stop_at = UINT64_MAX;
    /* An empty block stands for what ran before the first. */
    meter->running = &meter->blocks[meter->used++];
    uint32_t first = meter->chip->flash, last = first + meter->chip->flash_bytes - 1;
    uc_hook hook;
    bool refused = uc_hook_add(uc, &hook, UC_HOOK_BLOCK, on_block, meter, 1, 0) ||
                   uc_hook_add(uc, &hook, UC_HOOK_MEM_READ, on_flash_read, meter, first, last);
    return refused ? NULL : meter;
}

void meter_interrupt(struct meter *meter) { meter->cycles += EXCEPTION_CYCLES; }

void meter_set_flash_cache(struct meter *meter, bool on) {
    if (on != meter->flash.cache_on) meter->flash = (struct flash){.cache_on = on};
}

const struct block *meter_block(const struct meter *meter, unsigned index) { return &meter->blocks[index]; }
