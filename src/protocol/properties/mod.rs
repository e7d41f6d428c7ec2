//! The properties of 5.0 (section 2.2.2).
//!
//! A list is kept as it stands on the wire, so it can be queued or forwarded without being taken
//! apart. [`PropertyWriter`] builds one, and iterating over it gives typed [`Property`] values.

mod entry;
mod list;
mod set;
mod table;

pub use entry::{Entry, Shape};
pub use list::{Properties, PropertyWriter};
pub(crate) use set::IdSet;
pub use table::{Place, Property, PropertyId};
