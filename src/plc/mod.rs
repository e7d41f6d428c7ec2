//! L5: the function blocks of a PLC, above the device, the bindings and the poller.
//!
//! A PLC's glue passes each call's [`Pins`] to [`Plc::call`], from any task. The block does its own
//! part there, and leaves orders on the board. MQTT_CLIENT's task alone runs the connection's
//! session, which carries the orders out and leaves reports. So no task ever waits for another.
//!
//! | Module | Its job |
//! |---|---|
//! | [`pins`], `error`, `limits` | Every block, pin and ERROR_ID, and how much they hold |
//! | `blocks` | What each block does in the task that calls it |
//! | `connection`, `host` | Opening and ending sessions, and what that asks of a controller |
//! | `session` | The blocks' orders, carried out on a device |
//! | `board`, `form`, `sparkplug`, `buffer`, `texts`, `shared` | Where blocks and sessions meet |
//! | `rack` | Where the blocks of the broker and the bridge meet their threads |
//! | `linux` | The host on Linux: profiles, TLS, spools, a thread for all that is slow, the broker and the bridge |

mod blocks;
mod board;
mod buffer;
mod connection;
mod error;
mod form;
mod host;
mod limits;
#[cfg(feature = "openplc")]
pub mod linux;
pub mod pins;
#[cfg(feature = "openplc")]
mod rack;
mod session;
mod shared;
mod sparkplug;
mod texts;

use core::mem::MaybeUninit;

use self::blocks::Scene;
use self::board::Board;
use self::connection::Connection;
pub use self::error::ErrorId;
pub use self::host::{Host, Login, Options, Settings};
use self::limits::times;
pub use self::limits::{PlcLimits, SparkplugLimits};
use self::pins::services::{bridge, broker, map, user};
use self::pins::{Block, Pins, table};
pub use self::session::Session;
use self::shared::{Lock, Word};
pub use self::sparkplug::{Application, Claim};
use crate::engine::{Carver, room_for, total};
use crate::{Error, SetupError};

/// Gives any block an error, in place of its call.
pub fn refuse(pins: &impl Pins, error: ErrorId) {
    table::every::ERROR.set(pins, true);
    table::every::ERROR_ID.set(pins, error as u16);
}

/// The blocks of one PLC, in borrowed memory.
pub struct Plc<'m, H: Host<'m>> {
    board: Board<'m>,
    connections: &'m [Lock<Connection<'m, H>>],
    /// Tells the blocks' memory of this run from that of an earlier one. Its low half is never 0.
    run: Word,
}

impl<'m, H: Host<'m>> Plc<'m, H> {
    /// The size of the block for these limits. Each session needs [`Session::memory_size`] besides.
    pub const fn memory_size(limits: &PlcLimits) -> usize {
        total(&[
            Board::size(limits),
            room_for::<Lock<Connection<'m, H>>>(limits.connections),
            times(limits.connections, limits.text_bytes as usize),
        ])
    }

    /// Makes the blocks, with a host for each connection. `seed` should differ between starts.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &PlcLimits,
        seed: u16,
        mut host: impl FnMut(u16) -> Option<H>,
    ) -> Result<Self, SetupError> {
        if !limits.are_valid() {
            return Err(Error::InvalidArgument.into());
        }
        let needed_bytes = Self::memory_size(limits);
        let plc = memory.get_mut(..needed_bytes).map(Carver::new).and_then(|mut carver| {
            let board = Board::carve(&mut carver, limits)?;
            let connections = carver.table_with(limits.connections.into(), |carver, number| {
                let room = carver.bytes(limits.text_bytes.into())?;
                Some(Lock::new(Connection::new(host(number as u16)?, room)))
            })?;
            let run = Word::default();
            run.set(seed.max(1).into());
            Some(Self { board, connections, run })
        });
        plc.ok_or(SetupError { error: Error::MemoryTooSmall, needed_bytes })
    }

    /// Lets a program change the host of a connection, before it calls any block.
    pub fn change_host(&mut self, client: u16, change: impl FnOnce(&mut H)) -> Option<()> {
        change(&mut self.connections.get(usize::from(client))?.try_lock()?.host);
        Some(())
    }

    /// Runs one call of the block with this [signature](Block::signature). `now_ms` is any steady
    /// count of milliseconds, and may wrap. A Sparkplug block gets an error, unless it is given to
    /// [`call_sparkplug`](Self::call_sparkplug) instead.
    #[inline]
    pub fn call(&self, signature: u32, pins: &impl Pins, now_ms: u32) {
        self.call_or(signature, pins, now_ms, None::<fn(Scene<'_, 'm, _>)>);
    }

    /// Like [`call`](Self::call) for a Sparkplug block, and says whether it is one. A program that
    /// never calls this has none of their code.
    #[inline]
    pub fn call_sparkplug(&self, signature: u32, pins: &impl Pins, now_ms: u32) -> bool {
        blocks::sparkplug::call(signature, (pins, &self.board, self.run.get() as u16, now_ms))
    }

    /// Leaves the blocks of Sparkplug, the broker and the bridge to `other`, if there is one.
    #[inline(always)]
    fn call_or<P: Pins>(
        &self,
        signature: u32,
        pins: &P,
        now_ms: u32,
        other: Option<impl FnOnce(Scene<'_, 'm, P>)>,
    ) {
        use self::pins::sparkplug::{host, metric, node, watch, write};
        use blocks::*;
        let scene = (pins, &self.board, self.run.get() as u16, now_ms);
        match Block::split_signature(signature) {
            // A program has these by the hundred, so each gets a path of its own.
            (table::output::SIGNATURE, Some(kind)) => Call::run(scene, |it| output::call(it, kind)),
            (table::input::SIGNATURE, Some(kind)) => Call::run(scene, |it| input::call(it, kind)),
            (broker::SIGNATURE | user::SIGNATURE | bridge::SIGNATURE | map::SIGNATURE, None)
            | (node::SIGNATURE | host::SIGNATURE, None)
            | (metric::SIGNATURE | watch::SIGNATURE | write::SIGNATURE, Some(_))
                if let Some(other) = other =>
            {
                other(scene)
            }
            block => Call::run(scene, |call| match block {
                (table::json::SIGNATURE, Some(kind)) => buffer::json(call, kind),
                (table::client::SIGNATURE, None) => client::call(call, self.connections),
                (table::status::SIGNATURE, None) => status::call(call),
                (table::publish::SIGNATURE, None) => letter::publish(call),
                (table::publish_buffer::SIGNATURE, None) => letter::publish_buffer(call),
                (table::request::SIGNATURE, None) => letter::request(call),
                (table::message::SIGNATURE, None) => mail::message(call),
                (table::respond::SIGNATURE, None) => mail::respond(call),
                (table::presence::SIGNATURE, None) => presence::call(call),
                (table::write::SIGNATURE, None) => buffer::write(call),
                (table::read::SIGNATURE, None) => buffer::read(call),
                (node::SIGNATURE | host::SIGNATURE, None)
                | (metric::SIGNATURE | watch::SIGNATURE | write::SIGNATURE, Some(_)) => {
                    Err(ErrorId::NoSparkplug)
                }
                _ => Err(ErrorId::LibraryMismatch),
            }),
        }
    }
}
