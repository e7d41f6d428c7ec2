//! Requests and responses on 5.0.

use crate::plant::*;

fn asking(setup: Setup<'_>) -> Rig<Plant> {
    let mut rig = Plant::idle(setup);
    rig.program.device.set_response_topic("answers").unwrap();
    rig.go_online();
    rig
}

fn ask(rig: &mut Rig<Plant>, question: &str) -> Result<Ticket, Error> {
    rig.program.device.request(Publication::new("ask", question, AtLeastOnce), 9000, note)
}

/// Sends the device a message that it published, as a broker would.
fn echo(rig: &mut Rig<Plant>, index: usize) {
    let letter = Letter { id: 1, alias: None, ..rig.broker().delivered[index].clone() };
    rig.receive(&letter);
}

#[test]
fn each_response_finds_its_request_once() {
    let mut rig = asking(Setup::v5());
    let answer: Handler<Log> = |_, notice, client| {
        let Notice::Message(Copied { message, .. }) = notice else { panic!("{notice:?}") };
        respond(client, &message, &message.payload.to_ascii_uppercase()).unwrap();
    };
    rig.program.device.on("ask", AtLeastOnce, answer).unwrap();
    ask(&mut rig, "a").unwrap();
    let other = Publication::new("ask", "b", AtLeastOnce);
    rig.program.device.request(other, 9000, |log, _, _| log.push("other".into())).unwrap();
    rig.settle();
    for index in [1, 0, 2, 2, 3, 3] {
        echo(&mut rig, index);
    }
    rig.advance_seconds(20);
    assert_eq!(rig.program.log, ["other", r"answers\x00 A\x00"]);
}

#[test]
fn the_wait_for_a_response_starts_with_the_request() {
    let mut rig = asking(Setup::v5());
    rig.sleep(20_000);
    ask(&mut rig, "a").unwrap();
    rig.advance(8999);
    assert!(rig.program.log.is_empty());
    rig.advance(1);
    assert_eq!(rig.program.log, ["no response"]);
}

#[test]
fn a_request_that_was_given_up_is_not_sent_later() {
    let mut rig = Plant::idle(Setup::v5());
    rig.program.device.set_response_topic("answers").unwrap();
    ask(&mut rig, "start").unwrap();
    rig.advance_seconds(10);
    rig.go_online();
    assert_eq!(rig.program.log, ["no response"]);
    assert!(rig.broker().delivered.is_empty());
}

#[test]
fn a_request_that_fails_gets_its_conclusion_alone() {
    let mut rig = asking(Setup::v5());
    rig.broker().fall_silent();
    ask(&mut rig, "a").unwrap();
    rig.settle();
    rig.cut_link();
    rig.advance_seconds(20);
    assert_eq!(rig.program.log, ["LinkLost"]);
}

#[test]
fn a_request_needs_version_5_and_a_response_topic() {
    assert_eq!(ask(&mut asking(Setup::v311()), "a"), Err(Error::NotInThisVersion));
    assert_eq!(ask(&mut Plant::connected(), "a"), Err(Error::NotNow));
}
