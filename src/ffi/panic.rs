//! The proof that nothing panics: the handler calls a function that does not exist, so a program
//! links only if the compiler has removed every path to it.

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn rungmq_has_a_panic_path() -> !;
    }
    rungmq_has_a_panic_path()
}
