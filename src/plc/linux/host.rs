//! A connection's way to the steward, which never makes the scan wait.

use std::fmt;
use std::string::String;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::thread::Thread;
use std::time::UNIX_EPOCH;

use rtrb::{Consumer, Producer, RingBuffer};

use super::LIMITS;
use crate::link::posix::{Uplink, precise_us};
use crate::plc::pins::LONGEST_STRING;
use crate::plc::{Application, ErrorId, Host, Options, Session, Settings};
use crate::protocol::wire::copy_to;

pub type TcpSession = Session<'static, Uplink>;

#[allow(clippy::large_enum_variant, reason = "the scan may not allocate")]
pub enum Order {
    Open(Wish),
    Close(TcpSession),
}

/// A copy of [`Settings`].
pub struct Wish {
    bytes: [u8; 2 * LIMITS.text_bytes as usize],
    lens: [usize; 4],
    options: Options,
    /// Without its ids, whose lengths these are.
    application: Option<(Application<'static>, [usize; 3])>,
}

impl Wish {
    fn of(settings: &Settings<'_>) -> Self {
        let (texts, mut bytes) = (settings.texts(), [0; _]);
        let ids = settings.application.into_iter().flat_map(|it| it.ids);
        texts.into_iter().chain(ids).try_fold(&mut bytes[..], copy_to);
        let application =
            settings.application.map(|Application { is_host, uses_aliases, bd_seq, ids }| {
                (Application { is_host, uses_aliases, bd_seq, ids: [&[]; 3] }, ids.map(<[u8]>::len))
            });
        Self { bytes, lens: texts.map(<[u8]>::len), options: settings.options, application }
    }

    pub fn settings(&self) -> Settings<'_> {
        let mut bytes = &self.bytes[..];
        let mut next = |len| bytes.split_off(..len).unwrap_or_default();
        let texts = self.lens.map(&mut next);
        let application =
            self.application.map(|(it, lens)| Application { ids: lens.map(next), ..it });
        Settings { application, ..Settings::from_parts(texts, self.options) }
    }
}

/// An ERROR_ID with its own words, in a form that the scan can drop.
#[derive(Clone, Copy)]
pub struct Complaint {
    pub error: ErrorId,
    text: [u8; 2 * LONGEST_STRING],
    len: usize,
}

impl Complaint {
    /// The end of a long text is kept, since its start is a path.
    pub fn new(error: ErrorId, words: &str) -> Self {
        let mut text = [0; _];
        let words = &words.as_bytes()[words.len().saturating_sub(size_of_val(&text))..];
        copy_to(&mut text, words);
        Self { error, text, len: words.len() }
    }
}

impl From<ErrorId> for Complaint {
    fn from(error: ErrorId) -> Self {
        Self::new(error, "")
    }
}

/// Its own words, or else those of its ERROR_ID.
impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.len {
            0 => self.error.fmt(f),
            len => String::from_utf8_lossy(&self.text[..len]).fmt(f),
        }
    }
}

/// The connection's side of a pair.
pub struct Hatch {
    replies: Consumer<Result<TcpSession, Complaint>>,
    /// It is dropped after the replies, since that tells the steward that no session is left.
    orders: Producer<Order>,
    is_outdated: Arc<AtomicBool>,
}

/// The steward's side.
pub struct Counter {
    pub orders: Consumer<Order>,
    pub replies: Producer<Result<TcpSession, Complaint>>,
    pub is_outdated: Arc<AtomicBool>,
}

/// An order to open is answered before the next is given, so at most a close and an open wait.
pub fn pair() -> (Hatch, Counter) {
    let (orders, replies, is_outdated) = (RingBuffer::new(2), RingBuffer::new(1), Arc::default());
    let hatch =
        Hatch { orders: orders.0, replies: replies.1, is_outdated: Arc::clone(&is_outdated) };
    (hatch, Counter { orders: orders.1, replies: replies.0, is_outdated })
}

#[derive(Default)]
pub struct LinuxHost {
    steward: Option<(Hatch, Thread)>,
    has_asked: bool,
    complaint: Option<Complaint>,
}

impl LinuxHost {
    pub fn new(steward: Option<(Hatch, Thread)>) -> Self {
        Self { steward, ..Self::default() }
    }

    fn order(&mut self, order: Order) {
        if let Some((hatch, thread)) = &mut self.steward {
            hatch.orders.push(order).ok();
            thread.unpark();
        }
    }
}

impl Host<'static> for LinuxHost {
    type Link = Uplink;

    fn open(&mut self, settings: &Settings<'_>) -> Poll<Result<TcpSession, ErrorId>> {
        if !std::mem::replace(&mut self.has_asked, true) {
            self.order(Order::Open(Wish::of(settings)));
        }
        let Some((hatch, _)) = &mut self.steward else { return Poll::Ready(Err(ErrorId::System)) };
        let Ok(reply) = hatch.replies.pop() else { return Poll::Pending };
        (self.has_asked, self.complaint) = (false, reply.as_ref().err().copied());
        Poll::Ready(reply.map_err(|complaint| complaint.error))
    }

    fn close(&mut self, session: TcpSession) {
        self.order(Order::Close(session));
    }

    #[inline]
    fn microseconds(&self) -> u32 {
        precise_us() as u32
    }

    fn utc_ms(&self) -> u64 {
        UNIX_EPOCH.elapsed().map_or(0, |it| it.as_millis() as u64)
    }

    fn is_outdated(&self) -> bool {
        self.steward.as_ref().is_some_and(|(hatch, _)| hatch.is_outdated.load(Ordering::Relaxed))
    }

    fn explain(&self, error: ErrorId) -> Option<&[u8]> {
        let complaint = self.complaint.as_ref().filter(|it| it.error == error && it.len > 0)?;
        complaint.text.get(..complaint.len)
    }
}
