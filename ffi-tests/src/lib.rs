//! The tests of the C interface are in `tests/`, and their C programs in `c/`.
