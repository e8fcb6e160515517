/* FLASH and RAM are addresses, and STACK a size, from --defsym. */
ENTRY(reset)

SECTIONS {
    .text FLASH : { KEEP(*(.start)) *(.text .text.*) *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(4); }
    .ARM.exidx : { *(.ARM.exidx*) }
    data_image = .;

    .data RAM : AT(data_image) { data_start = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); data_end = .; }
    .bss : { *(.bss .bss.* .sbss .sbss.*) . = ALIGN(16); bss_end = .; }

    /* The stack is just above the statics, so a call that goes beyond it spoils the client. */
    stack_bottom = bss_end;
    stack_top = stack_bottom + STACK;
}
