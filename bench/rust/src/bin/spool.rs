//! Instructions per record that goes through a spool, on a medium in RAM.

use std::hint::black_box;

use rungmq::app::spool::{Forwarder, ForwarderConfig, Serial, Spool, SpoolConfig};
use rungmq::{Client, Limits, Protocol, Publication, QoS};
use rungmq_bench::ram::Ram;
use rungmq_bench::rig::{Link, Rig, counted, start_count, take_count};
use rungmq_bench::wire::*;

const RECORDS: usize = 2000;
const TOPIC: &str = "plant/line-7/tank/level1";

fn main() {
    for (row, size, frame_bytes, sector_bytes) in [
        ("45 bytes, in frames of 512", 45, 512, 4096),
        ("45 bytes, in frames of 16 kB", 45, 16_384, 65_536),
        ("1 kB, in frames of 16 kB", 1024, 16_384, 65_536),
    ] {
        let config =
            SpoolConfig { frame_bytes, stage_bytes: 2 * frame_bytes, ..SpoolConfig::DEFAULT };
        let memory = Box::leak(Box::new_uninit_slice(Spool::memory_size(&config)));
        let mut spool = Spool::new(memory, black_box(&config)).unwrap();
        let mut ram = Ram::new(sector_bytes);
        spool.open(&mut ram, 0).unwrap();
        let record = vec![2; size];
        let measure = |job: &str, work: &mut dyn FnMut()| {
            start_count();
            work();
            take_count(&format!("{row}|{job}"), RECORDS);
        };

        measure("Push", &mut || {
            for _ in 0..RECORDS {
                counted(|| spool.push(black_box(&[&record]))).unwrap();
                while spool.service(&mut ram, 0).has_more() {}
            }
        });
        spool.release(spool.next_serial());
        measure("Write", &mut || {
            for _ in 0..RECORDS {
                spool.push(&[&record]).unwrap();
                while counted(|| spool.service(&mut ram, 0)).has_more() {}
            }
        });
        measure("Read and release", &mut || counted(|| read(&mut spool, &mut ram, size)));
        measure("Idle service", &mut || {
            (0..RECORDS).for_each(|_| assert!(!counted(|| spool.service(&mut ram, 0)).has_more()));
        });

        let config = ForwarderConfig { per_second: 0, ..ForwarderConfig::DEFAULT };
        let memory = Box::leak(Box::new_uninit_slice(Forwarder::memory_size(&config, frame_bytes)));
        let mut forwarder = Forwarder::new(memory, &config, &spool).unwrap();
        let message = Publication::new(TOPIC, &record[TOPIC.len() + 4..], QoS::AtLeastOnce);
        for _ in 0..RECORDS {
            forwarder.publish(&mut spool, message, 0).unwrap();
            while spool.service(&mut ram, 0).has_more() {}
        }
        measure("Forward, with the client", &mut || forward(&mut forwarder, &mut spool, &mut ram));
    }
}

fn read(spool: &mut Spool<'_>, ram: &mut Ram, size: usize) {
    while spool.unread() < spool.next_serial() {
        let Some((Serial(serial), bytes)) = spool.peek() else {
            spool.service(ram, 0);
            continue;
        };
        assert_eq!(black_box(bytes).len(), size);
        spool.advance();
        spool.release(Serial(serial + 1));
    }
    assert_eq!(spool.status().damaged, 0);
}

fn forward(forwarder: &mut Forwarder<'_>, spool: &mut Spool<'_>, ram: &mut Ram) {
    let memory = Box::leak(Box::new_uninit_slice(Limits::DEFAULT.memory_size()));
    let config = Rig::config(Protocol::V311);
    let mut client = Client::new(memory, &Limits::DEFAULT, &config, Link::default()).unwrap();
    client.connect();
    let mut arrived = 0;
    while spool.status().waiting > 0 {
        counted(|| {
            client.poll(0, |event, client| _ = forwarder.take(&event, client));
            forwarder.poll(spool, &mut client, 0);
            spool.service(ram, 0)
        });
        let link = client.transport_mut();
        let (sent, mut answers) = (std::mem::take(&mut link.to_broker), Vec::new());
        let mut rest = &sent[..];
        while let Some((first, body)) = take_packet(&mut rest) {
            match Publish::read(first, body, false) {
                Some(publish) => {
                    arrived += 1;
                    put_packet(&mut answers, PUBACK, &[&publish.id]);
                }
                None => put_packet(&mut answers, CONNACK, &[&[0, 0]]),
            }
        }
        link.to_client.extend(answers);
    }
    assert_eq!(arrived, RECORDS);
}
