//! MQTT 3.1.1 and 5.0 for code that may never wait.

#![no_std]

#[cfg(any(feature = "std", test))]
extern crate std;

pub mod link;
pub mod protocol;

/// Text that ends in a NUL, as a C string. It only ever runs while compiling.
const fn c_text(text: &'static str) -> &'static core::ffi::CStr {
    match core::ffi::CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("the text must end in its only NUL"),
    }
}
