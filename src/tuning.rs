//! Where speed and size pull apart: under an operating system speed wins, and in firmware, or
//! with the `small` feature, size.

/// Whether to link a second, faster way of doing something.
pub(crate) const FAVOURS_SPEED: bool = cfg!(not(any(target_os = "none", feature = "small")));

/// State that only such a way needs: one of it, or in firmware none.
pub(crate) type ForSpeed<T> = [T; FAVOURS_SPEED as usize];

attribute_alias! {
    // Inlines a function on the path of every message, so that its caller's constants reach it.
    #[apply(hot)] = #[cfg_attr(not(any(target_os = "none", feature = "small")), inline(always))];
    // Keeps a function out of such a path, whose registers it would take.
    #[apply(apart)] = #[cfg_attr(not(any(target_os = "none", feature = "small")), inline(never))];
    // The same, but in firmware each caller gets a copy, in which only its own cases are left.
    #[apply(folded)] = #[cfg_attr(not(any(target_os = "none", feature = "small")), inline(never))]
        #[cfg_attr(any(target_os = "none", feature = "small"), inline(always))];
    // Keeps firmware to one copy of a function that has many callers.
    #[apply(shared)] = #[cfg_attr(not(any(target_os = "none", feature = "small")), inline)]
        #[cfg_attr(any(target_os = "none", feature = "small"), inline(never))];
    // The same, for a function on the path of every message.
    #[apply(hot_shared)] =
        #[cfg_attr(not(any(target_os = "none", feature = "small")), inline(always))]
        #[cfg_attr(any(target_os = "none", feature = "small"), inline(never))];
}
