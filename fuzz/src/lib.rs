//! What the fuzz targets in `bin/` share.

/// Makes a program of `check`. Under cargo-fuzz it is a fuzz target. Otherwise it checks each file
/// that is named, so the lints need no nightly compiler.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $check($crate::Input(bytes)));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            for path in std::env::args_os().skip(1) {
                $check($crate::Input(&std::fs::read(path)?));
            }
            Ok(())
        }
    };
}

/// The fuzzer's bytes, taken from the front. Past their end come zeros and empty runs.
#[derive(Clone, Copy)]
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.byte())
    }

    pub fn flag(&mut self) -> bool {
        self.byte() & 1 == 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()]
    }

    /// A length in one byte, and that many bytes.
    pub fn run(&mut self) -> &'a [u8] {
        let len = usize::from(self.byte()).min(self.0.len());
        self.0.split_off(..len).unwrap()
    }

    /// The bytes up to the next line feed.
    pub fn line(&mut self) -> &'a [u8] {
        let mut parts = self.0.splitn(2, |&byte| byte == b'\n');
        let line = parts.next().unwrap();
        self.0 = parts.next().unwrap_or_default();
        line
    }
}

/// `bytes` in pieces of the given sizes, over and over. A size of 0 stands for 256.
pub fn pieces<'a>(mut bytes: &'a [u8], sizes: &[u8]) -> Vec<&'a [u8]> {
    let sizes = sizes.iter().cycle().map(|size| usize::from(size.wrapping_sub(1)) + 1);
    sizes
        .map_while(|size| bytes.split_off(..size.min(bytes.len())).filter(|it| !it.is_empty()))
        .collect()
}
