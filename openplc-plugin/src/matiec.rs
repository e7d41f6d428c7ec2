//! The glue for OpenPLC v3: each block as the structure and two functions that matiec's code expects.

use rungmq::plc::pins::Direction;

use crate::catalog::{self, Block};
use crate::glue;

/// The text of `rungmq_glue.h`, which the end of `core/lib/iec_std_FB.h` includes.
pub fn header() -> String {
    let prelude = glue::prelude(include_str!("../shim/matiec.h"));
    let blocks: Vec<String> = catalog::blocks().iter().map(definition).collect();
    format!(
        "// rungmq's blocks, generated from its table. Include this after matiec's own types.\n\n\
         #ifndef RUNGMQ_GLUE_H\n#define RUNGMQ_GLUE_H\n\n\
         #include <stddef.h>\n#include <stdint.h>\n\n{prelude}\n{}\n#endif\n",
        blocks.join("\n")
    )
}

/// The functions are inline, so that only those of the blocks in use are compiled.
fn definition(block: &Block) -> String {
    let name = &block.name;
    let members: String = (block.pins.iter())
        .map(|pin| format!("    __DECLARE_VAR({:?}, {})\n", pin.data_type, pin.name))
        .collect();
    // A block's memory means nothing to a later run.
    let retained: String = (block.pins.iter().filter(|pin| pin.direction != Direction::Memory))
        .map(|pin| format!("    __INIT_RETAIN(data__->{}, retain)\n", pin.name))
        .collect();
    let (initialisation, call) = (glue::initialisation(block), glue::call(block));
    format!(
        "typedef struct {{
    __DECLARE_VAR(BOOL, EN)
    __DECLARE_VAR(BOOL, ENO)
{members}}} {name};

static inline void {name}_init__({name} *data__, BOOL retain) {{
    __builtin_memset(data__, 0, sizeof *data__);
    __INIT_VAR(data__->EN, 1, retain)
    __INIT_VAR(data__->ENO, 1, retain)
{retained}{initialisation}}}

RUNGMQ_OPTIMISED static inline void {name}_body__({name} *data__) {{
    RUNGMQ_RETURN_UNLESS_ENABLED();
{call}}}
"
    )
}
