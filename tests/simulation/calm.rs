//! What must hold once the faults stop.

use crate::member::Member;
use crate::site::Site;
use crate::system;
use crate::world::World;

/// A filter that was taken to close the link is tried again after ten minutes, and then at doubling
/// intervals.
const MOST_DRAINING_MS: u64 = 3 * 3600 * 1000;
const MOST_TURNS: usize = 100_000;

impl World<'_> {
    pub fn calm(&mut self) {
        trace!("the faults stop");
        self.net.borrow_mut().mend();
        self.sites.iter_mut().for_each(Site::mend);
        self.members.iter_mut().for_each(Member::calm_down);
        self.drain();
        self.net.borrow().model.check_nothing_is_lost();

        // After closes in a row, a new link must last five seconds before it is used.
        system::advance(5000);
        self.drain();
        trace!("every quota is tried");
        self.members.iter_mut().for_each(Member::check_quota);
        self.drain();
        trace!("every topic is tried");
        self.members.iter_mut().for_each(Member::say_last_words);
        self.drain();
        self.net.borrow().model.check_nothing_is_lost();

        self.members.iter().for_each(Member::check_memory);
        self.crossing.check_memory();
        self.crossing.count();
        self.sites.iter_mut().for_each(|site| site.check_memory(&mut self.arena));
    }

    fn is_drained(&self) -> bool {
        self.net.borrow().is_quiet()
            && self.members.iter().all(Member::is_drained)
            && self.crossing.is_drained()
            && self.sites.iter().all(Site::is_drained)
    }

    /// Time passes only while no link moves, and only for as long as every part asks.
    fn drain(&mut self) {
        let deadline = system::now() + MOST_DRAINING_MS;
        for _ in (0..MOST_TURNS).take_while(|_| system::now() < deadline) {
            let before = self.net.borrow().digest;
            let wait = self.poll(u8::MAX);
            if self.net.borrow().digest == before {
                if wait > 0 && self.is_drained() {
                    return;
                }
                system::advance(wait.max(1));
                self.members.iter_mut().for_each(Member::ask_again);
                self.crossing.ask_again();
            }
        }
        let members = self.members.iter().filter(|it| !it.is_drained()).map(Member::describe);
        let crossing = (!self.crossing.is_drained()).then(|| self.crossing.describe());
        let sites = self.sites.iter().filter(|it| !it.is_drained());
        let sites = sites.map(|site| format!("{:?}", site.status()));
        let stuck: Vec<_> = members.chain(crossing).chain(sites).collect();
        panic!("it never drains:\n{}", stuck.join("\n"));
    }
}
