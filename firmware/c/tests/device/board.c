#include "board.h"

enum { OPEN = 1, SAY = 4, WRITE = 5, READ = 6, ARGUMENTS = 0x15, EXIT = 0x18 };
enum { EXIT_SUCCEEDED = 0x20026, EXIT_FAILED = 0x20023 };

extern uint32_t data_image[], data_start[], data_end[], bss_end[];
void reset(void), start(void), fault(void), abort(void);

#ifdef __arm__

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CPACR REGISTER(0xe000ed88)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define TICK_MASK 0xffffffu

__attribute__((section(".start"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} VECTORS = {stack_top, {reset, fault, fault}};

// Without __ARM_FP the FPU stays off, so a library that used it would fault.
void reset(void) {
#ifdef __ARM_FP
    CPACR |= 0xf << 20;
    __asm__ volatile("dsb; isb");
#endif
    SYSTICK_RELOAD = TICK_MASK;
    SYSTICK_CONTROL = 5;
    start();
}

static int host(int operation, const volatile void *argument) {
    register int r0 __asm__("r0") = operation;
    register const volatile void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

uint32_t board_ticks(void) { return -SYSTICK_VALUE; }

#define COUNT_DOWN(count) __asm__ volatile(".syntax unified\n1: subs %0, #1\nbne 1b" : "+l"(count) : : "cc")
#define READ_SP "mov %0, sp"

#else

#define TICK_MASK 0xffffffffu
#define WITH_CSRS(code) ".option push\n.option arch, +zicsr\n" code "\n.option pop\n"

__asm__(".section .start, \"ax\"\n.global reset\nreset: la sp, stack_top\nla t0, 1f\n"
        WITH_CSRS("csrw mtvec, t0") "j start\n.balign 4\n1: la sp, stack_top\nj fault\n.text");

static int host(int operation, const volatile void *argument) {
    register int a0 __asm__("a0") = operation;
    register const volatile void *a1 __asm__("a1") = argument;
    __asm__ volatile(".balign 16\n.option push\n.option norvc\n"
                     "slli zero, zero, 31\nebreak\nsrai zero, zero, 7\n.option pop"
                     : "+r"(a0) : "r"(a1) : "memory");
    return a0;
}

uint32_t board_ticks(void) {
    uint32_t ticks;
    __asm__ volatile(WITH_CSRS("csrr %0, minstret") : "=r"(ticks));
    return ticks;
}

#define COUNT_DOWN(count) __asm__ volatile("1: addi %0, %0, -1\nbnez %0, 1b" : "+r"(count))
#define READ_SP "mv %0, sp"

#endif

uint32_t board_ticks_since(uint32_t before) { return (board_ticks() - before) & TICK_MASK; }

uint32_t board_calibrate(void) {
    uint32_t count = 1000000, before = board_ticks();
    COUNT_DOWN(count);
    return board_ticks_since(before);
}

uint32_t *board_stack_pointer(void) {
    uint32_t *pointer;
    __asm__ volatile(READ_SP : "=r"(pointer));
    return pointer;
}

int board_open(const char *path, int mode) {
    uintptr_t block[] = {(uintptr_t)path, (uintptr_t)mode, 0};
    while (path[block[2]]) block[2]++;
    int file = host(OPEN, block);
    if (file < 0) board_fail("a file cannot be opened");
    return file;
}

size_t board_read(int file, void *bytes, size_t length) {
    uintptr_t block[] = {(uintptr_t)file, (uintptr_t)bytes, length};
    return length - (size_t)host(READ, block);
}

void board_write(int file, const void *bytes, size_t length) {
    uintptr_t block[] = {(uintptr_t)file, (uintptr_t)bytes, length};
    if (host(WRITE, block) != 0) board_fail("a write failed");
}

void board_arguments(char *text, size_t capacity) {
    uintptr_t block[] = {(uintptr_t)text, capacity};
    if (host(ARGUMENTS, block) != 0) board_fail("the arguments are too long");
}

void board_say(const char *text) { host(SAY, text); }

void board_fail(const char *complaint) {
    board_say(complaint);
    board_say("\n");
    for (;;) host(EXIT, (void *)EXIT_FAILED);
}

void fault(void) { board_fail("the processor faulted"); }
void abort(void) { board_fail("the library panicked"); }

void start(void) {
    const uint32_t *image = data_image;
    for (volatile uint32_t *word = data_start; word < bss_end; word++) *word = word < data_end ? *image++ : 0;
    for (volatile uint32_t *word = stack_bottom, *end = board_stack_pointer(); word < end; word++) *word = PAINT;
    host(EXIT, (void *)(main() == 0 ? EXIT_SUCCEEDED : EXIT_FAILED));
}
