//! The outbox and the inbox, at the two ends of a narrow link.

use fastrand::Rng;
use rungmq::engine::{Frame, Inbox, Outbox};
use rungmq::link::memory::Wire;
use rungmq::link::{Endpoint, Transport};
use rungmq::protocol::wire::FixedHeader;

#[test]
fn packets_of_any_size_arrive_whole_and_in_order_however_they_are_cut() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let bodies: Vec<Vec<u8>> =
            (0..30).map(|_| (0..rng.usize(..100)).map(|_| rng.u8(..)).collect()).collect();
        let (mut there, mut back) = (vec![0; rng.usize(1..150)], [0; 1]);
        let wire = Wire::new(&mut there, &mut back);
        let (mut near, mut far) = wire.ends();
        near.open(Endpoint { host: c"", port: 0 }).unwrap();
        far.open(Endpoint { host: c"", port: 0 }).unwrap();
        let (mut out_buffer, mut in_buffer) = ([0; 128], [0; 64]);
        let (mut outbox, mut inbox) =
            (Outbox::new(&mut out_buffer), Inbox::new(&mut in_buffer, 64));

        let (mut unsent, mut received, mut long) = (bodies.iter().peekable(), vec![], vec![]);
        for _ in 0..10_000 {
            if let Some(body) = unsent.next_if(|body| body.len() + 2 <= outbox.room().len()) {
                let packet = [&[0x30, body.len() as u8], &body[..]].concat();
                outbox.room()[..packet.len()].copy_from_slice(&packet);
                outbox.commit(packet.len());
            }
            outbox.flush(&mut near, rng.usize(1..80)).unwrap();
            if inbox.is_long() {
                inbox.fill(&mut far, rng.usize(1..80)).unwrap();
                let piece = inbox.next_piece();
                long.extend(piece.bytes);
                if piece.left == 0 {
                    received.push([piece.pinned, &std::mem::take(&mut long)].concat());
                }
                continue;
            }
            match inbox.peek().unwrap() {
                Frame::Whole => received.push(inbox.take_packet().unwrap().1.to_vec()),
                Frame::Long => {
                    let (header, _) = FixedHeader::decode(inbox.held()).unwrap();
                    inbox.open_long(header, rng.usize(..50));
                }
                Frame::Partial => _ = inbox.fill(&mut far, rng.usize(1..80)).unwrap(),
            }
        }
        assert_eq!(received, bodies, "seed {seed}");
    }
}
