# Where the Xtensa starts.

.text
.literal_position

.global reset
.balign 4
reset:
    # Spilling the outermost window takes a caller's stack pointer from 12 bytes below our own.
    movi a2, stack_top
    addi a1, a2, -32
    addi a3, a1, -12
    s32i a2, a3, 0
    call8 start
