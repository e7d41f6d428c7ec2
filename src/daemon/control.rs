//! Orders for the routing thread, from signals and from operators.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::accounts;
use super::bell::Bell;

/// A routing thread that takes longer to answer is not healthy.
const PATIENCE: Duration = Duration::from_secs(10);

pub enum Order {
    Stop,
    Reload(Box<Result<accounts::Files>>),
    Ask(Request),
}

pub struct Request {
    pub question: Question,
    pub answer: Sender<Answer>,
}

pub enum Question {
    Metrics,
    Health,
    Sessions,
    /// Ends the session with this Client Identifier.
    EndSession(String),
}

/// Text for whoever asked, or for why not.
pub type Answer = Result<String, String>;

#[derive(Clone)]
pub struct Control(pub Sender<Order>, pub Bell);

impl Control {
    fn order(&self, order: Order) {
        if self.0.send(order).is_ok() {
            self.1.ring();
        }
    }

    /// Waits for the routing thread's answer.
    pub fn ask(&self, question: Question) -> Answer {
        let (answer, answers) = mpsc::channel();
        self.order(Order::Ask(Request { question, answer }));
        answers
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|_| Err("the broker does not answer\n".into()))
    }

    /// Turns SIGTERM and SIGINT into a stop, and SIGHUP into a reload. It reads the account files
    /// itself, since they may be long and the disk slow.
    pub fn watch_signals(self, accounts: accounts::Config) -> Result<()> {
        let mut signals =
            Signals::new([SIGTERM, SIGINT, SIGHUP]).context("cannot watch signals")?;
        std::thread::Builder::new().name("signals".into()).spawn(move || {
            for signal in &mut signals {
                self.order(match signal {
                    SIGHUP => Order::Reload(Box::new(accounts::Files::read(&accounts))),
                    _ => Order::Stop,
                });
            }
        })?;
        Ok(())
    }
}
