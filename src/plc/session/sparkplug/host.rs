//! A host application, whose table the watches read and the writes go through.

use core::mem::{MaybeUninit, take};
use core::task::Poll;

use super::convert::convert;
use super::{Agent, Place, Recorder, Session, Turn, refusal, tell, text};
use crate::app::sparkplug::{Host, HostConfig, HostLimits, Item, ItemId, Notice, Quality};
use crate::engine::{Carver, room_for, total};
use crate::link::Transport;
use crate::plc::form::{self, Form};
use crate::plc::pins::Datum;
use crate::plc::session::seats::Role;
use crate::plc::sparkplug::{Job, Report, TEXT, Watch};
use crate::plc::texts::Texts;
use crate::plc::{Application, ErrorId, SparkplugLimits};
use crate::protocol::wire::{copy_to, memory_len};
use crate::{Error, Event, Handle, Message, Ticket};

/// The longest id; and room for a command of the longest STRING, with its name and its topic.
const ID_BYTES: usize = 255;
const COMMAND_BYTES: usize = 1344;

struct HostAgent<'m> {
    host: Host<'m>,
    /// The one group that it follows, or nothing.
    group: &'m str,
    /// Gathers a message that is larger than the client's receive buffer.
    parts: &'m mut [u8],
    told: Report,
    /// What there has been since the watches were reviewed: any value, and any birth or death.
    has_values: bool,
    has_lives: bool,
    /// Every watch has a slot below this.
    end: u16,
}

impl SparkplugLimits {
    const fn of_host(&self) -> HostLimits {
        HostLimits {
            bytes: memory_len(self.bytes),
            payload_bytes: COMMAND_BYTES,
            items: self.items,
        }
    }

    /// The size of the block for [`Session::add_host`].
    pub const fn host_size(&self) -> usize {
        let own = [room_for::<HostAgent<'_>>(1), ID_BYTES, memory_len(self.birth_bytes)];
        total(&[Host::memory_size(&self.of_host()), total(&own)])
    }
}

impl<'m, T: Transport> Session<'m, T> {
    /// Makes a new session the host application that its settings ask for. SPB_HOST shows any failure.
    pub fn add_host(
        &mut self,
        memory: &'m mut [MaybeUninit<u8>],
        limits: &SparkplugLimits,
        application: &Application<'_>,
    ) {
        let agent = HostAgent::make(memory, limits, application, self.device.client_mut());
        self.engage(agent);
    }
}

impl<'m> HostAgent<'m> {
    fn make(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &SparkplugLimits,
        &Application { ids: [group, id, _], .. }: &Application<'_>,
        client: &mut Handle<'_>,
    ) -> Result<&'m mut dyn Agent<'m>, Error> {
        let mut carver = Carver::new(memory);
        let place = carver.place().ok_or(Error::MemoryTooSmall)?;
        let mut room = |len| carver.bytes(len).ok_or(Error::MemoryTooSmall);
        let (copy, parts) = (room(group.len())?, room(memory_len(limits.birth_bytes))?);
        copy_to(copy, group);
        let (group, told) = (text(copy), Report::Host(None));
        let config = HostConfig { group, ..HostConfig::new(text(id)) };
        let host =
            Host::new(carver.rest(), &limits.of_host(), &config, client).map_err(|it| it.error)?;
        Ok(place.write(Self {
            host,
            group,
            parts,
            told,
            has_values: false,
            has_lives: false,
            end: 0,
        }))
    }

    /// The group, the node, the device and the name that a form has.
    fn path<'a>(&self, texts: &'a Texts<'m, 5>) -> Result<[&'a str; 4], ErrorId> {
        let mut path = [0, 1, 2, 3].map(|it| text(texts.get(it)));
        match (path[0], self.group) {
            ("", "") => return Err(ErrorId::InvalidName),
            ("", own) => path[0] = own,
            (group, own) if !own.is_empty() && group != own => return Err(ErrorId::OtherGroup),
            _ => {}
        }
        Ok(path)
    }

    /// A metric that is online.
    fn find(&self, texts: &Texts<'m, 5>) -> Result<Item<'_>, ErrorId> {
        let [group, node, device, name] = self.path(texts)?;
        let online = |name| self.host.find([group, node, device], name).filter(Item::is_online);
        online(name)
            .ok_or_else(|| online("").map_or(ErrorId::NotOnline, |_| ErrorId::UnknownMetric))
    }

    fn serve(
        &self,
        place: &mut Place,
        watch: &mut Watch,
        texts: &mut Texts<'m, 5>,
    ) -> Result<(), ErrorId> {
        let (before, found) = (*place, self.find(texts));
        (place.id, place.count) = found.map_or((0, 0), |it| (it.id().0, it.updates()));
        let value = found.ok().filter(|it| !it.datum().is_null());
        watch.quality = match found.map(|it| it.quality()) {
            Ok(Quality::Good) if value.is_none() => Quality::Bad,
            quality => quality.unwrap_or(Quality::Stale),
        };
        let Some(item) = value.filter(|_| watch.quality == Quality::Good) else {
            watch.has_value = false;
            return found.err().filter(|&it| it != ErrorId::NotOnline).map_or(Ok(()), Err);
        };
        let datum =
            Datum::of(convert(item.datum().value().ok_or(ErrorId::WrongType)?, watch.kind)?);
        if datum.text.len() > watch.capacity.into() {
            return Err(ErrorId::TooLong);
        }
        texts.set(TEXT, &[datum.text])?;
        watch.is_new |= (before.id, before.count) != (place.id, place.count);
        (watch.number, watch.has_value) = (datum.number, true);
        Ok(())
    }
}

impl<'m> Agent<'m> for HostAgent<'m> {
    fn start(&mut self, slot: u16, form: &mut Form<'m>) -> Result<Place, ErrorId> {
        let form::Job::Sparkplug(job @ (Job::Watch(_) | Job::Write(..))) = &form.job else {
            return Err(ErrorId::NoApplication);
        };
        let [group, node, ..] = self.path(&form.texts)?;
        self.host.expect(group, node).map_err(refusal)?;
        self.end = self.end.max(slot + 1);
        Ok(Place { is_watch: matches!(job, Job::Watch(_)), ..Place::default() })
    }

    fn exchange(&mut self, place: &mut Place, form: &mut Form<'m>, _: u32) {
        match &mut form.job {
            form::Job::Sparkplug(Job::Head(head)) => head.report = self.told,
            form::Job::Sparkplug(Job::Watch(watch)) => {
                watch.rejection = self.serve(place, watch, &mut form.texts).err();
            }
            _ => {}
        }
    }

    fn write(
        &mut self,
        form: &Form<'m>,
        client: &mut Handle<'m>,
        now_ms: u32,
    ) -> Poll<Result<Ticket, ErrorId>> {
        let form::Job::Sparkplug(Job::Write(kind, number)) = form.job else {
            return Poll::Ready(Err(ErrorId::System));
        };
        let item = self.find(&form.texts)?;
        let (id, its_kind) =
            (item.id(), item.datum().data_type().kind().ok_or(ErrorId::WrongType)?);
        let value = convert(Datum { number, text: form.texts.get(TEXT) }.value(kind)?, its_kind)?;
        Poll::Ready(match self.host.write(client, id, value, now_ms) {
            Err(Error::QueueFull) => return Poll::Pending,
            Err(Error::NotNow) => Err(ErrorId::NotOnline),
            Err(Error::WrongType) => Err(ErrorId::WrongType),
            answer => answer.map_err(Into::into),
        })
    }

    fn poll(&mut self, turn: &mut Turn<'_, 'm>, _: Option<&mut dyn Recorder>) {
        self.host.set_time(turn.utc_ms, turn.now_ms).ok();
        self.host.poll(turn.client, turn.now_ms);
    }

    fn take(&mut self, event: &Event<'_>, turn: &mut Turn<'_, 'm>) {
        let mut event = *event;
        if let Event::Chunk { message, offset, total } = event
            && message.topic.as_bytes().starts_with(b"spBv1.0/")
            && let Some(whole) = self.parts.get_mut(..memory_len(total))
        {
            // The seats have counted it as too large.
            turn.seats.dropped = turn.seats.dropped.wrapping_sub((offset == 0).into());
            let rest =
                whole.get_mut(memory_len(offset)..).and_then(|it| copy_to(it, message.payload));
            let Some([]) = rest else { return };
            event = Event::Message(Message { payload: whole, ..message });
        }
        self.host.take_with(&event, turn.client, turn.now_ms, |notice| match notice {
            Notice::Value(..) => self.has_values = true,
            Notice::Online(_) | Notice::Offline(_) => self.has_lives = true,
            _ => {}
        });
    }

    fn report(&mut self, turn: &mut Turn<'_, 'm>) {
        tell(&mut self.told, Report::Host(Some(self.host.status())), turn);
        let has_lives = take(&mut self.has_lives);
        if !(take(&mut self.has_values) || has_lives) {
            return;
        }
        // Only a birth gives a metric's number to another.
        for (seat, slot) in turn.seats.seats.iter().zip(0..self.end) {
            if let Role::Sparkplug(Place { is_watch: true, id, count, .. }) = seat.role
                && (has_lives || self.host.item(ItemId(id)).is_some_and(|it| it.updates() != count))
            {
                turn.seats.owed.insert(slot);
            }
        }
    }

    fn finish(&mut self, client: &mut Handle<'m>, timeout_ms: u32, now_ms: u32) {
        self.host.finish(client, timeout_ms, now_ms);
    }
}
