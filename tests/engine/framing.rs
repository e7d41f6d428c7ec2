//! The outbox and the inbox, at the two ends of a narrow link.

use fastrand::Rng;
use rungmq::engine::{Inbox, Outbox};
use rungmq::link::memory::Wire;
use rungmq::link::{Endpoint, Transport};
use rungmq::protocol::DecodeError;

#[test]
fn packets_of_any_size_arrive_whole_and_in_order_however_they_are_cut() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let bodies: Vec<Vec<u8>> =
            (0..30).map(|_| (0..rng.usize(..100)).map(|_| rng.u8(..)).collect()).collect();
        let (mut there, mut back) = (vec![0; rng.usize(1..150)], [0; 1]);
        let wire = Wire::new(&mut there, &mut back);
        let (mut near, mut far) = wire.ends();
        near.open(Endpoint::new(c"", 0)).unwrap();
        far.open(Endpoint::new(c"", 0)).unwrap();
        let (mut out_buffer, mut in_buffer) = ([0; 128], [0; 64]);
        let (mut outbox, mut inbox) = (Outbox::new(&mut out_buffer), Inbox::new(&mut in_buffer));

        let (mut unsent, mut received, mut passed) = (bodies.iter().peekable(), vec![], vec![]);
        let kept = rng.usize(..50);
        for _ in 0..10_000 {
            if let Some(body) = unsent.next_if(|body| outbox.has_room(body.len() + 2)) {
                assert!(outbox.push(&[&[0x30, body.len() as u8], &body[..]].concat()));
            }
            outbox.flush(&mut near, rng.usize(1..80)).unwrap();
            let (frame, cursor) = match inbox.take() {
                Err(DecodeError::Truncated) => {
                    inbox.fill(&mut far, rng.usize(1..80)).unwrap();
                    continue;
                }
                taken => taken.unwrap(),
            };
            let (start, piece) = frame.body.split_at(kept.min(frame.body.len()));
            assert_eq!(frame.passed as usize, passed.len());
            passed.extend(piece);
            match frame.left {
                0 => received.push([start, &std::mem::take(&mut passed)].concat()),
                _ => cursor.pass(piece.len()),
            }
        }
        assert_eq!(received, bodies, "seed {seed}");
    }
}
