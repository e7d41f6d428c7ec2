# The three instructions of the windowed ABI that Rust's code uses. Debian's only assembler for the
# Xtensa is the ESP8266's, which has no register windows but knows all the rest.

.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .set .Lregister_a\n, \n
.endr
.set .Lregister_sp, 1

.macro entry register, bytes
    .if \bytes & ~0x7FF8
        .error "no frame can have \bytes bytes"
    .endif
    .byte 0x36, (\bytes << 1 & 0xF0) | .Lregister_\register, \bytes >> 7
.endm

.macro callx8 register
    .byte 0xE0, .Lregister_\register, 0x00
.endm

.macro retw.n
    .byte 0x1D, 0xF0
.endm
