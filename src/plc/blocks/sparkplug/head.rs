//! SPB_NODE and SPB_HOST.

use super::check_ids;
use crate::Error;
use crate::app::sparkplug::{HostPhase, NodePhase};
use crate::plc::blocks::call::Held;
use crate::plc::blocks::{Call, count};
use crate::plc::form::{self, Form};
use crate::plc::pins::{Pins, sparkplug as table};
use crate::plc::sparkplug::{Head, Job, Report};
use crate::plc::{Claim, ErrorId};

/// The value of a STATE pin.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Disabled,
    Offline,
    Subscribing,
    AwaitingHost,
    Birthing,
    Online,
    Refused,
    Leaving,
    NoClock,
}

pub fn node(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::node::*;
    let pins = call.pins;
    let rises = call.memory.rises(REBIRTH.get(pins));
    call.memory.keep_edge(rises);
    let (is_enabled, desk) = (ENABLE.get(pins), call.desk());
    // It comes before the claim, which is what has a session read it.
    if let (true, Ok(desk)) = (is_enabled, desk)
        && desk.bd_seq().is_none()
    {
        desk.set_bd_seq(BD_SEQ.get(pins));
    }
    NEXT_BD_SEQ.set(pins, desk.ok().and_then(|desk| desk.bd_seq()).unwrap_or(BD_SEQ.get(pins)));

    let ids = [GROUP.get(pins), NODE.get(pins), PRIMARY_HOST.get(pins)];
    let check = || check_ids(&ids[..2], &ids[2..]);
    let blank = blank(Report::Node(None), ALIASES.get(pins));
    let Some(head) = call.lead(is_enabled, blank, ids, check).transpose() else {
        return call.as_before();
    };
    let status =
        head.ok().and_then(|it| if let Report::Node(status) = it?.report { status } else { None });
    BIRTHS.set(pins, status.map_or(0, |it| count(it.births)));
    PUBLISHED.set(pins, status.map_or(0, |it| count(it.published)));
    COMMANDS.set(pins, status.map_or(0, |it| count(it.commands)));
    REFUSED.set(pins, status.map_or(0, |it| count(it.refused)));
    REFUSAL_CODE.set(pins, status.map_or(0, |it| it.flaw));
    let state = status.map(|it| match it.phase {
        NodePhase::NoClock => State::NoClock,
        NodePhase::Offline => State::Offline,
        NodePhase::Subscribing => State::Subscribing,
        NodePhase::AwaitingHost => State::AwaitingHost,
        NodePhase::Birthing => State::Birthing,
        NodePhase::Online => State::Online,
        NodePhase::Refused => State::Refused,
        NodePhase::Leaving => State::Leaving,
    });
    let trouble = status.and_then(|it| match Error::from_number(it.error) {
        Some(Error::TooLarge) => Some(ErrorId::TooManyMetrics),
        error => error.map(Into::into).or(it.is_deaf.then_some(ErrorId::SubscriptionRefused)),
    });
    let (state, result) = call.sum_up(head, state, trouble);
    ONLINE.set(pins, state == State::Online);
    STATE.set(pins, state as i16);
    result
}

pub fn host(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::host::*;
    let pins = call.pins;
    let ids = [GROUP.get(pins), HOST_ID.get(pins), &[]];
    let check = || check_ids(&ids[1..2], &ids[..1]);
    let blank = blank(Report::Host(None), false);
    let Some(head) = call.lead(ENABLE.get(pins), blank, ids, check).transpose() else {
        return call.as_before();
    };
    let status =
        head.ok().and_then(|it| if let Report::Host(status) = it?.report { status } else { None });
    RECEIVED.set(pins, status.map_or(0, |it| count(it.messages)));
    GAPS.set(pins, status.map_or(0, |it| count(it.gaps)));
    REBIRTHS.set(pins, status.map_or(0, |it| count(it.rebirths)));
    REFUSED.set(pins, status.map_or(0, |it| count(it.refused)));
    REFUSAL_CODE.set(pins, status.map_or(0, |it| it.flaw));
    let state = status.map(|it| match it.phase {
        HostPhase::NoClock => State::NoClock,
        HostPhase::Offline => State::Offline,
        HostPhase::Subscribing => State::Subscribing,
        HostPhase::Online => State::Online,
        HostPhase::Refused => State::Refused,
        HostPhase::Leaving => State::Leaving,
    });
    let trouble = status.filter(|it| it.phase == HostPhase::Refused);
    let trouble =
        trouble.map(|it| Error::from_number(it.error).map_or(ErrorId::HostRefused, Into::into));
    let (state, result) = call.sum_up(head, state, trouble);
    ONLINE.set(pins, state == State::Online);
    STATE.set(pins, state as i16);
    NODES.set(
        pins,
        status.filter(|_| state == State::Online).map_or(0, |it| count(it.nodes_online)),
    );
    result
}

fn blank(report: Report, uses_aliases: bool) -> Head {
    Head { uses_aliases, wants_rebirth: false, failure: None, report }
}

impl<'m, P: Pins> Call<'_, 'm, P> {
    /// Keeps a form and the claim to the Will. It gives nothing while the form is contended, and no
    /// head while the block is disabled.
    fn lead(
        &mut self,
        is_enabled: bool,
        blank: Head,
        ids: [&[u8]; 3],
        check: impl Fn() -> Result<(), ErrorId>,
    ) -> Result<Option<Option<Head>>, ErrorId> {
        if !is_enabled {
            self.rest();
            return Ok(Some(None));
        }
        let is_same = |form: &Form<'_>| {
            matches!(&form.job, form::Job::Sparkplug(Job::Head(it)) if it.uses_aliases == blank.uses_aliases)
                && ids.into_iter().enumerate().all(|(it, id)| form.texts.is(it, id))
        };
        let form = self.keep_job(false, is_same, |form| {
            check()?;
            form.texts.set(0, &ids)?;
            form.job = form::Job::Sparkplug(Job::Head(blank));
            Ok(())
        })?;
        form.map(|form| self.claim(form)).transpose()
    }

    fn claim(&mut self, mut form: Held<'m>) -> Result<Option<Head>, ErrorId> {
        let (desk, Claim(claim)) = (self.desk()?, Claim::of(self.number(), &form));
        if desk.claim.get() == 0 {
            desk.claim.replace(0, claim);
        }
        let (wants_rebirth, has_claim) = (self.memory.take_edge(), desk.claim.get() == claim);
        let (form::Job::Sparkplug(Job::Head(head)), true) = (&mut form.job, has_claim) else {
            return Err(ErrorId::WillTaken);
        };
        if wants_rebirth {
            head.wants_rebirth = true;
            self.notify();
        }
        head.failure.map_or(Ok(Some(*head)), Err)
    }

    /// What the session last said holds only while it is connected.
    fn sum_up(
        &self,
        head: Result<Option<Head>, ErrorId>,
        state: Option<State>,
        trouble: Option<ErrorId>,
    ) -> (State, Result<(), ErrorId>) {
        match (head, self.check_client(), state) {
            (Ok(None), ..) => (State::Disabled, Ok(())),
            (Err(error), ..) => (State::Refused, Err(error)),
            (_, Err(error), _) => (State::Offline, Err(error)),
            (.., Some(State::NoClock)) => (State::NoClock, Err(ErrorId::NoClock)),
            (.., Some(state)) if self.is_connected() => (state, trouble.map_or(Ok(()), Err)),
            _ => (State::Offline, Ok(())),
        }
    }

    #[inline]
    pub(super) fn is_connected(&self) -> bool {
        self.desk().is_ok_and(|desk| desk.is_connected.get() > 0)
    }
}
