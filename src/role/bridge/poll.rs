//! The bridge: making one, its calls, and its poll.

use core::mem::MaybeUninit;

use super::intake::Verdict;
use super::lane::{Banks, Lane};
use super::report::Tell;
use super::routes::Routes;
use super::station::Station;
use super::store::Store;
use super::{BridgeConfig, BridgeError, BridgeEvent, BridgeLimits, BridgeStatus, Side, Traffic};
use crate::engine::{Carver, Clock, Instant, Timer};
use crate::link::Transport;
use crate::protocol::wire::memory_len;
use crate::role::client::{
    Config, DeferringClient, Error, Handle, Receipts, State, SubscriptionStatus, Wait,
};

/// A bridge between two brokers, in borrowed memory, on a local and an upstream transport.
pub struct Bridge<'m, L: Transport, U: Transport> {
    local: DeferringClient<'m, L>,
    upstream: DeferringClient<'m, U>,
    span: Span<'m>,
}

/// All that lies between the two clients. Each pair starts with what leaves the local side.
struct Span<'m> {
    lanes: [Lane<'m>; 2],
    verdicts: [Verdict; 2],
    pauses: [Pause; 2],
    routes: Routes<'m>,
    clock: Clock,
    /// The most messages that one poll takes out of the store, in each direction.
    budget: u16,
    retry_ms: u32,
    /// Since [`Bridge::finish`], and how long that may take.
    finishing: Option<(Timer, u32)>,
}

/// A side is not polled for a moment while its messages find no room and the far side is making
/// some. Many brokers send more than they were asked to, and to decline that costs a new connection.
struct Pause {
    /// Since the side's last whole poll.
    timer: Timer,
    longest_ms: u32,
    is_on: bool,
}

impl Pause {
    /// A second, or the quarter of the Keep Alive that a ping has in hand.
    fn new(config: &Config<'_>) -> Self {
        let quarters = if (1..4).contains(&config.keep_alive_s) { config.keep_alive_s } else { 4 };
        Self { timer: Timer::STOPPED, longest_ms: 250 * u32::from(quarters), is_on: false }
    }
}

type Parts<'a, 'm> = (&'a mut Handle<'m>, &'a mut Receipts<'m>);

impl<'m, L: Transport, U: Transport> Bridge<'m, L, U> {
    /// Makes an idle bridge in `memory`, of at least [`BridgeLimits::memory_size`] bytes.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &BridgeLimits,
        config: &BridgeConfig<'_>,
        local: L,
        upstream: U,
    ) -> Result<Self, BridgeError> {
        limits.check(config.mappings.len())?;
        let needed_bytes = limits.memory_size();
        let mut block = memory
            .get_mut(..needed_bytes)
            .ok_or(BridgeError { needed_bytes, ..Error::MemoryTooSmall.into() })?;
        let mut local = make_client(&mut block, limits, &config.local, Side::Local, local)?;
        let mut upstream =
            make_client(&mut block, limits, &config.upstream, Side::Upstream, upstream)?;
        let mut span = Span::carve(&mut Carver::new(block), limits, config)?;
        span.routes.subscribe(Side::Local, &mut local)?;
        span.routes.subscribe(Side::Upstream, &mut upstream)?;
        for (side, client) in [(Side::Local, &mut *local), (Side::Upstream, &mut *upstream)] {
            if span.routes.sends_qos_2_to(side) {
                client.release_stored_ids()?;
            }
        }
        Ok(Self { local, upstream, span })
    }

    /// Starts connecting on both sides, each of which reconnects by itself from then on. It calls
    /// off a [`finish`](Self::finish).
    pub fn connect(&mut self) {
        self.span.finishing = None;
        self.local.connect();
        self.upstream.connect();
    }

    /// Takes no more messages, allows those that are crossing `timeout_ms` to arrive and be
    /// acknowledged, and then takes leave of both brokers. The rest stay with their sources.
    pub fn finish(&mut self, timeout_ms: u32) {
        self.span.finishing.get_or_insert((Timer::STOPPED, timeout_ms));
    }

    /// Whether both links are closed, and the bridge is not trying to connect.
    pub fn is_idle(&self) -> bool {
        [Side::Local, Side::Upstream]
            .iter()
            .all(|&side| self.client(side).status().state == State::Idle)
    }

    /// Does a bounded amount of work on each side, and passes what happened to `on_event`. `now_ms`
    /// is any steady count of milliseconds; it may wrap.
    pub fn poll(&mut self, now_ms: u32, mut on_event: impl FnMut(BridgeEvent<'_, 'm>)) -> Wait {
        self.poll_telling(now_ms, &mut on_event)
    }

    fn poll_telling(&mut self, now_ms: u32, tell: Tell<'_, 'm>) -> Wait {
        let Self { local, upstream, span } = self;
        span.clock.set(Instant(now_ms));
        span.clock.reset_alarm();
        let (near, _) = span.poll_side(Side::Local, local, upstream.parts(), tell);
        let (far, is_stirred) = span.poll_side(Side::Upstream, upstream, local.parts(), tell);
        let has_more = is_stirred
            | span.tend(Side::Local, local.parts(), upstream, tell)
            | span.tend(Side::Upstream, upstream.parts(), local, tell)
            | span.follow_finish(local.parts(), upstream.parts());
        if has_more {
            Wait(0)
        } else {
            near.min(far).min(Wait(span.clock.until_alarm().unwrap_or(0)))
        }
    }

    /// The state and the counters.
    pub fn status(&self) -> BridgeStatus {
        BridgeStatus {
            local: self.local.status(),
            upstream: self.upstream.status(),
            outbound: self.span.traffic(Side::Local, &self.local, self.local.receipts()),
            inbound: self.span.traffic(Side::Upstream, &self.upstream, self.upstream.receipts()),
        }
    }

    /// Where the subscription of a mapping stands, if the mapping takes messages from that side.
    pub fn mapping_status(&self, mapping: usize, from: Side) -> Option<SubscriptionStatus> {
        self.span.routes.status(mapping, from, self.client(from))
    }

    /// A side's client.
    pub fn client(&self, side: Side) -> &Handle<'m> {
        side.of([&*self.local, &*self.upstream])
    }

    /// A side's client, to set credentials or a Will, or to publish a presence. The subscriptions
    /// and the other tickets are the bridge's.
    pub fn client_mut(&mut self, side: Side) -> &mut Handle<'m> {
        side.of([self.local.parts().0, self.upstream.parts().0])
    }

    /// The local and the upstream transport.
    pub fn transports(&self) -> (&L, &U) {
        (self.local.transport(), self.upstream.transport())
    }

    /// The same, for instance to wait on them. Reading or writing would break their streams.
    pub fn transports_mut(&mut self) -> (&mut L, &mut U) {
        (self.local.transport_mut(), self.upstream.transport_mut())
    }

    /// Closes any links without a DISCONNECT, and gives the transports back.
    pub fn into_transports(self) -> (L, U) {
        (self.local.into_transport(), self.upstream.into_transport())
    }
}

fn make_client<'m, T: Transport>(
    block: &mut &'m mut [MaybeUninit<u8>],
    limits: &BridgeLimits,
    config: &Config<'_>,
    side: Side,
    transport: T,
) -> Result<DeferringClient<'m, T>, BridgeError> {
    // A session under a name that the broker made up could not be resumed after a restart.
    if config.client_id.is_empty() && !config.clean_start {
        return Err(BridgeError::on(side, Error::InvalidArgument.into()));
    }
    let receive_maximum = config.receive_maximum.min(limits.messages / 2);
    // A 5.0 broker that knew of a limit would drop what exceeds it, without a word.
    let config = Config { receive_maximum, stream_limit: u32::MAX, ..*config };
    let limits = limits.of(side);
    let memory = block.split_off_mut(..limits.deferring_memory_size()).unwrap_or_default();
    DeferringClient::new(memory, &limits, &config, transport)
        .map_err(|it| BridgeError::on(side, it))
}

impl<'m> Span<'m> {
    fn carve(
        carver: &mut Carver<'m>,
        limits: &BridgeLimits,
        config: &BridgeConfig<'_>,
    ) -> Result<Self, BridgeError> {
        let mut lane = |from, bytes| {
            let store = Store::carve(carver, limits.messages, memory_len(bytes));
            store
                .map(|store| Lane::new(from, store, config.on_refusal))
                .ok_or(Error::MemoryTooSmall)
        };
        let packets = config.local.budget.packets.min(config.upstream.budget.packets);
        Ok(Self {
            lanes: [
                lane(Side::Local, limits.outbound_bytes)?,
                lane(Side::Upstream, limits.inbound_bytes)?,
            ],
            verdicts: Default::default(),
            pauses: [Pause::new(&config.local), Pause::new(&config.upstream)],
            routes: Routes::carve(carver, config.mappings, memory_len(limits.mapping_bytes))?,
            clock: Clock::default(),
            budget: u16::try_from(packets).unwrap_or(u16::MAX),
            retry_ms: config.retry_ms,
            finishing: None,
        })
    }

    /// Polls one side's client, and says whether it had an event.
    #[inline]
    fn poll_side<T: Transport>(
        &mut self,
        side: Side,
        client: &mut DeferringClient<'m, T>,
        (far, far_receipts): Parts<'_, 'm>,
        tell: Tell<'_, 'm>,
    ) -> (Wait, bool) {
        let (now_ms, [outbound, inbound]) = (self.clock.now().0, &mut self.lanes);
        let (leaving, arriving) =
            if side == Side::Local { (outbound, inbound) } else { (inbound, outbound) };
        let pause = side.of(self.pauses.each_mut());
        pause.is_on = leaving.store.is_full()
            && far.is_connected()
            && client.is_connected()
            && !client.receipts().is_declining()
            // The other direction needs this side's link.
            && arriving.store.len() == 0
            && client.status().pending == 0
            && !self.clock.has_lasted(&mut pause.timer, pause.longest_ms);
        if pause.is_on {
            return (Wait(u32::MAX), false);
        }
        let mut station = Station {
            leaving,
            arriving,
            verdict: side.of(self.verdicts.each_mut()),
            far,
            far_receipts,
            routes: &self.routes,
            clock: &mut self.clock,
            tell,
            is_closed: self.finishing.is_some(),
            is_stirred: false,
            has_broken_off: false,
        };
        let wait = client.poll(now_ms, |event, receipt, handle, receipts| {
            station.take(&event, receipt, handle, receipts)
        });
        if !station.has_broken_off {
            pause.timer = Timer::STOPPED;
        }
        (wait, station.is_stirred)
    }

    /// Moves a lane on, and says whether that has left work for a client.
    fn tend(
        &mut self,
        from: Side,
        (near, source): Parts<'_, 'm>,
        far: &mut Handle<'m>,
        tell: Tell<'_, 'm>,
    ) -> bool {
        let lane = from.of(self.lanes.each_mut());
        let asks = lane.is_time_to_ask_again(&mut self.clock, self.retry_ms);
        if asks {
            self.routes.ask_again(from, near);
        }
        let mut banks = Banks { source, far, clock: &mut self.clock, tell };
        asks | lane.feed(&mut banks, self.budget)
            | (self.finishing.is_none() && lane.fetch_again(&mut banks, self.retry_ms))
    }

    /// Takes leave once nothing more can be settled in time, and says whether it has.
    fn follow_finish(&mut self, local: Parts<'_, 'm>, upstream: Parts<'_, 'm>) -> bool {
        let Some((timer, timeout_ms)) = &mut self.finishing else { return false };
        let is_busy = |lane: &Lane<'_>, (_, source): &Parts<'_, 'm>, (far, _): &Parts<'_, 'm>| {
            far.is_connected()
                && (lane.store.len() > 0 || source.has_open() || far.status().pending > 0)
        };
        let [outbound, inbound] = &self.lanes;
        if (is_busy(outbound, &local, &upstream) || is_busy(inbound, &upstream, &local))
            && !self.clock.has_lasted(timer, *timeout_ms)
        {
            return false;
        }
        local.0.disconnect();
        upstream.0.disconnect();
        self.finishing = None;
        true
    }

    fn traffic(&self, from: Side, handle: &Handle<'_>, receipts: &Receipts<'_>) -> Traffic {
        let lane = from.of(self.lanes.each_ref());
        Traffic {
            held: lane.store.len().into(),
            unanswered: receipts.unanswered(),
            declined: receipts.declined(),
            mappings_refused: match lane.has_met_refusal {
                true => self.routes.count_refused(from, handle),
                false => 0,
            },
            is_paused: from.of(self.pauses.each_ref()).is_on,
            ..lane.traffic
        }
    }
}
