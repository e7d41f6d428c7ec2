//! Turns the comments of a numbered enum into its messages, so that the Rust reference, the C
//! header and a log all say the same thing.

use core::ffi::CStr;

/// Derives `text`, `from_number` and `Display`. As a derive it leaves the enum in plain sight of
/// cbindgen.
macro_rules! described {
    (
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[doc = $doc:literal])+ $(#[cfg($when:meta)])? $variant:ident = $number:expr,)*
        }
    ) => {
        impl $name {
            /// What it means, in a sentence.
            pub const fn text(self) -> &'static core::ffi::CStr {
                match self {
                    $($(#[cfg($when)])?
                    Self::$variant => const { $crate::described::c_text(concat!($($doc,)+ "\0")) },)*
                }
            }

            /// The one with this number.
            pub const fn from_number(number: i32) -> Option<Self> {
                $($(#[cfg($when)])?
                if number == $number {
                    return Some(Self::$variant);
                })*
                None
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.text().to_str().unwrap_or_default())
            }
        }
    };
}

pub(crate) use described;

/// Text that ends in a NUL, as a C string. It only ever runs while compiling.
pub(crate) const fn c_text(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.trim_ascii_start().as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("the text must end in its only NUL"),
    }
}
