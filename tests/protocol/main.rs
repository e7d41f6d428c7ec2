//! The two codecs, properties and topics, against the OASIS standards.
//!
//! Sections, figures and clauses are those of 5.0 unless they are marked 3.1.1.

// The rig. It shares no table and no encoder with the library.
mod by_hand;
mod random;
mod sample;
mod standard;

mod cross_check;
mod damage;
mod examples;
mod malformed;
mod matching;
mod properties;
mod reason_codes;
mod refusals;
mod round_trips;
mod validation;
