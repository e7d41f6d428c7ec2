# Goes ahead of all that the ESP8266's gcc emits for the windowed ABI, which it knows, though its
# assembler does not.

# A link with -flto names this file twice.
.ifndef .Lregister_sp

.include "../../scripts/xtensa/windowed.s"

# As ESP-IDF's -mlongcalls has it.
.macro call8 function
    movi a8, \function
    callx8 a8
.endm

.endif
