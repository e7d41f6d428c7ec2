/* The nRF51's memory, for every chip in QEMU. The link says where it starts, and may add RAM. */
MEMORY {
    flash (rx) : ORIGIN = flash_origin, LENGTH = 256K
    ram (rw) : ORIGIN = ram_origin, LENGTH = DEFINED(ram_bytes) ? ram_bytes : 16K
}

ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.entry)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } > flash
    /* The stack comes first, so that it cannot grow into a variable. */
    .stack (NOLOAD) : { stack_bottom = .; . += 8K; stack_top = .; } > ram
    .data : ALIGN(4) { data_start = .; *(.data .data.* .sdata .sdata.*) data_end = .; } > ram AT > flash
    data_image = LOADADDR(.data);
    .bss (NOLOAD) : { bss_start = .; *(.bss .bss.* .sbss .sbss.*) bss_end = .; } > ram
    /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}
