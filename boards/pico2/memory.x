/* The board has 4 MiB of flash and 520 KiB of RAM. These lengths are Velu's budget, except
   that flash has room for optional features. A test holds the default image to 384 KiB. */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 512K
  STACK : ORIGIN = 0x20000000, LENGTH = DEFINED(_velu_csidh_2048) ? 96K : 64K
  /* The hot code is here too. These banks are not the stack's, so a fetch does not wait for a load. */
  RAM   : ORIGIN = 0x20040000, LENGTH = 64K
}

/* The stack is below the statics, so it grows away from them. */
_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);

/* The boot ROM looks for the image's definition in the first 4 KiB of flash. */
SECTIONS
{
  .start_block : ALIGN(4) { KEEP(*(.start_block)) } > FLASH
} INSERT AFTER .vector_table;

_stext = ALIGN(ADDR(.start_block) + SIZEOF(.start_block), 32);
