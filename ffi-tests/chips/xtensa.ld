/* Code and literals are gathered by the pattern of ESP-IDF's own script. */
ENTRY(reset)

SECTIONS {
    .text 0x100000 : { *(.literal .literal.* .text .text.*) }
    .data 0x200000 : { *(.rodata .rodata.* .data .data.*) }
    /* The stack comes first, so that it cannot grow into a variable. */
    .bss 0x300000 : { stack_bottom = .; . += 8K; stack_top = .; *(.bss .bss.*) }
}
