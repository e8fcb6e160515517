MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 1M
  STACK : ORIGIN = 0x38000000, LENGTH = 96K
  RAM   : ORIGIN = 0x38018000, LENGTH = 48K
}

/* The stack is below the statics, so it grows away from them. */
_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
