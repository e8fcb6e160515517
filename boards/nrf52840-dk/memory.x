/* The chip has 1 MiB of flash and 256 KiB of RAM. These lengths are Velu's budget, except
   that flash has room for optional features. A test holds the default image to 384 KiB. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  STACK : ORIGIN = 0x20000000, LENGTH = DEFINED(_velu_csidh_2048) ? 96K : 64K
  RAM   : ORIGIN = 0x20000000 + LENGTH(STACK), LENGTH = 36K
  /* The RAM after that, as the bus for code sees it. On the other bus, fetches would delay loads. */
  CODE  : ORIGIN = 0x00800000 + LENGTH(STACK) + LENGTH(RAM), LENGTH = 28K
}

/* The stack is below the statics, so it grows away from them. */
_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);

/* `ram_code::load` copies this from flash. */
SECTIONS
{
  .ram_code : ALIGN(4) { *(.data.velu_ram_code.*) . = ALIGN(4); } > CODE AT > FLASH
} INSERT AFTER .rodata;

_ram_code_start = ADDR(.ram_code);
_ram_code_end = ADDR(.ram_code) + SIZEOF(.ram_code);
_ram_code_image = LOADADDR(.ram_code);
