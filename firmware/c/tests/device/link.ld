/* FLASH and RAM are addresses, from --defsym. No code goes to RAM. */
ENTRY(reset)

SECTIONS {
    .text FLASH : { KEEP(*(.start)) *(.text .text.*) *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(4); }
    .ARM.exidx : { *(.ARM.exidx*) }
    data_image = .;

    /* The stack is below the statics, so it grows away from them. */
    stack_bottom = RAM;
    stack_top = RAM + 96K;
    .data stack_top : AT(data_image) { data_start = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); data_end = .; }
    .bss : { *(.bss .bss.* .sbss .sbss.*) . = ALIGN(4); bss_end = .; }
}
