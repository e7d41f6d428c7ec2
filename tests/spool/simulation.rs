//! A forwarder under seeded bad luck, polled one scan at a time. `SEEDS=2000` runs more of it.

use rungmq::app::spool::{ForwarderConfig, SpoolConfig};

use crate::client::*;
use crate::flash::Flash;
use crate::site::{Plan, firsts, numbers};

fn run(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let setup = if random.bool() { Setup::v5() } else { Setup::v5().persistent() };
    let plan = Plan {
        setup,
        spool: SpoolConfig { frame_bytes: 64 << random.u8(..3), ..SpoolConfig::DEFAULT },
        forwarder: ForwarderConfig {
            window: random.u16(1..10),
            per_second: random.u16(..2) * 200,
            retry_ms: random.u32(1..5000),
            ..ForwarderConfig::DEFAULT
        },
    };
    let (refuses, mut rig) = (random.bool(), plan.on(Flash::new(32, 512, 4)));
    let (mut luck, mut sent) = (random.fork(), 0_u32);
    rig.broker().script(move |arrival| {
        let Sent::Publish(it) = &arrival.packet else { return Reply::Usual };
        let refusal = |reason| Reply::With(ack_with(PUBACK, it.id, reason));
        match luck.u8(..40) {
            0 => Reply::Close(vec![]),
            1..4 if refuses => refusal(ReasonCode::NOT_AUTHORIZED),
            4 if refuses => refusal(ReasonCode::QUOTA_EXCEEDED),
            _ => Reply::Usual,
        }
    });
    rig.connect();
    for _ in 0..1500 {
        match random.u8(..100) {
            0 => rig.broker().reset_link(),
            1 => rig.broker().has_session = false,
            2..20 => {
                let (now_ms, text, site) = (rig.now_ms(), sent.to_string(), &mut rig.program);
                let message = Publication::new("t", &text, AtLeastOnce);
                sent += u32::from(site.forwarder.publish(&mut site.spool, message, now_ms).is_ok());
            }
            _ => {}
        }
        rig.poll();
        rig.sleep(if rig.is_connected() { random.u64(..30) } else { random.u64(..2000) });
    }
    rig.broker().behave();
    rig.advance_seconds(200);
    // The last try of a kept message may be far off, and a reset brings it forward.
    let mut after = plan.after_reset(&rig);
    after.go_online();
    after.advance_seconds(10);

    let mut got = firsts(&[rig.numbers(), after.numbers()].concat());
    if refuses {
        got.sort_unstable();
    }
    assert_eq!(got, numbers(0..sent), "seed {seed}");
    assert_eq!((rig.forwarding().discarded, after.waiting()), (0, 0), "seed {seed}");
}

#[test]
fn every_message_arrives_and_only_a_refusal_changes_the_order() {
    (0..std::env::var("SEEDS").map_or(40, |seeds| seeds.parse().unwrap())).for_each(run);
}
