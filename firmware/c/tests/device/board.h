// A bare processor in QEMU. Its link, entropy, arguments and files come by semihosting.

#include <stddef.h>
#include <stdint.h>

enum { READ_ONLY = 1, WRITE_ONLY = 5 };

int board_open(const char *path, int mode);
// Returns how many bytes it has read, which is 0 at the end.
size_t board_read(int file, void *bytes, size_t length);
void board_write(int file, const void *bytes, size_t length);
void board_arguments(char *text, size_t capacity);
void board_say(const char *text);
// Ends QEMU with a failure.
void board_fail(const char *complaint) __attribute__((noreturn));

// A counter of instructions under -icount, and how far it has moved since a reading.
uint32_t board_ticks(void);
uint32_t board_ticks_since(uint32_t start);
// The ticks that two million instructions take.
uint32_t board_calibrate(void);

// The stack starts out painted.
#define PAINT 0xa5a5a5a5u
extern uint32_t stack_bottom[], stack_top[];
uint32_t *board_stack_pointer(void);

int main(void);
