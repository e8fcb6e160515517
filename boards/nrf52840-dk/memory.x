/* The chip has 1 MiB of flash and 256 KiB of RAM. These lengths are Velu's budget, except
   that flash has room for optional features. A test holds the default image to 384 KiB. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  STACK : ORIGIN = 0x20000000, LENGTH = 64K
  RAM   : ORIGIN = 0x20010000, LENGTH = 48K
}

/* The stack is below the statics, so it grows away from them. */
_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
