ENTRY(_start)

MEMORY
{
  FLASH : ORIGIN = 0x80000000, LENGTH = 1M
  /* The megabyte between these two is the stack's guard. */
  STACK : ORIGIN = 0x80200000, LENGTH = 96K
  RAM   : ORIGIN = 0x80218000, LENGTH = 48K
}

_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);

SECTIONS
{
  .text : { KEEP(*(.text.start)) *(.text .text.*) } > FLASH
  .vector_table : ALIGN(4) { *(.vector_table) } > FLASH
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > FLASH
  /* QEMU's loader fills this, and zeroes the next. */
  .data : { *(.data .data.* .sdata .sdata.*) } > RAM
  .bss : { *(.bss .bss.* .sbss .sbss.*) } > RAM
  /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
