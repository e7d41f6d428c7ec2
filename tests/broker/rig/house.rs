//! Hooks that follow a script, and write down what they are told.

use std::collections::VecDeque;

use rungmq::broker::{Access, Event, Hooks, Identity, Link, Login, Verdict};

#[derive(Default)]
pub struct House {
    /// The next verdicts. After those, everyone is accepted.
    pub verdicts: VecDeque<Verdict<'static>>,
    /// What is forbidden, such as `panel Publish a/b`.
    pub forbidden: Vec<&'static str>,
    pub hides_denials: bool,
    pub logins: Vec<String>,
    pub last_login: Option<Link>,
    pub events: Vec<String>,
}

impl Hooks for House {
    fn authenticate<'a>(&'a mut self, login: &Login<'a>) -> Verdict<'a> {
        let Login { who: Identity { client_id, user, peer }, step, method, .. } = *login;
        let proof = String::from_utf8_lossy(login.password.unwrap_or(login.data));
        let names = [client_id, user, peer, method.unwrap_or_default()].map(|it| it.as_str());
        self.logins.push(format!("{step:?} {} {proof}", names.join("|")));
        self.last_login = Some(login.link);
        self.verdicts.pop_front().unwrap_or(Verdict::ACCEPT)
    }

    fn authorize(&mut self, who: &Identity<'_>, access: Access<'_>) -> bool {
        let (verb, topic) = match access {
            Access::Publish(topic) => ("Publish", topic.as_str()),
            Access::Subscribe(filter) => ("Subscribe", filter.as_str()),
            Access::Receive(topic) => ("Receive", topic.as_str()),
        };
        !self.forbidden.contains(&&*format!("{} {verb} {topic}", who.client_id.as_str()))
    }

    fn authorizes_all(&self) -> bool {
        self.forbidden.is_empty()
    }

    fn reveals_denials(&self) -> bool {
        !self.hides_denials
    }

    fn notice(&mut self, event: &Event<'_>) {
        let (who, what) = match *event {
            Event::Connected { who, .. } => (who, "connected".into()),
            Event::Closed { who, ending, .. } => (who, format!("closed: {ending:?}")),
            Event::Refused { who, topic, error, full } => {
                let full = full.map_or(String::new(), |it| format!(" at {}", it.as_str()));
                (who, format!("refused {}: {error:?}{full}", topic.as_str()))
            }
            Event::Subscribed { who, filter } => (who, format!("subscribed {}", filter.as_str())),
            Event::Crowded(who) => (who, "crowded".into()),
            Event::Expired(who) => (who, "expired".into()),
            _ => return,
        };
        self.events.push(format!("{} {what}", who.client_id.as_str()));
    }
}
