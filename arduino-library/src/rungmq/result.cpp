#include "result.h"

// Made from the comments of rungmq.h when the library is packed.
#include "sentences.h"

namespace rungmq {

namespace {

const char errors[] PROGMEM = RUNGMQ_ERROR_SENTENCES;
const char faults[] PROGMEM = RUNGMQ_FAULT_SENTENCES;
const char outcomes[] PROGMEM = RUNGMQ_OUTCOME_SENTENCES;
const char rejections[] PROGMEM = RUNGMQ_REJECTION_SENTENCES;
const char spoolFaults[] PROGMEM = RUNGMQ_SPOOL_FAULT_SENTENCES;
const char states[] PROGMEM = RUNGMQ_STATE_SENTENCES;
const char flaws[] PROGMEM = RUNGMQ_SPB_FLAW_SENTENCES;
const char hostPhases[] PROGMEM = RUNGMQ_SPB_HOST_PHASE_SENTENCES;
const char nodePhases[] PROGMEM = RUNGMQ_SPB_NODE_PHASE_SENTENCES;

// Each entry is a code, a sentence and a NUL, and the last has no sentence. A `switch` would
// become a table of pointers, which an AVR keeps in RAM.
const __FlashStringHelper *find(const char *entry, uint8_t code) {
    for (; pgm_read_byte(entry + 1); entry += strlen_P(entry + 1) + 2) {
        if (pgm_read_byte(entry) == code)
            return reinterpret_cast<const __FlashStringHelper *>(entry + 1);
    }
    return F("Unknown.");
}

} // namespace

const __FlashStringHelper *describe(rungmq_error error) { return find(errors, error); }
const __FlashStringHelper *describe(rungmq_fault fault) { return find(faults, fault); }
const __FlashStringHelper *describe(rungmq_outcome outcome) { return find(outcomes, outcome); }
const __FlashStringHelper *describe(rungmq_rejection reason) { return find(rejections, reason); }
const __FlashStringHelper *describe(rungmq_spool_fault fault) { return find(spoolFaults, fault); }
const __FlashStringHelper *describe(rungmq_state state) { return find(states, state); }
const __FlashStringHelper *describe(rungmq_spb_flaw flaw) { return find(flaws, flaw); }
const __FlashStringHelper *describe(rungmq_spb_host_phase it) { return find(hostPhases, it); }
const __FlashStringHelper *describe(rungmq_spb_node_phase it) { return find(nodePhases, it); }

const __FlashStringHelper *Result::text() const {
    return code_ == RUNGMQ_OK ? F("OK.") : find(code_ < 0 ? errors : rejections, code_);
}

} // namespace rungmq
