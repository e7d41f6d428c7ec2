//! A data folder with any records in it, and then with any damage.

use rungmq::broker::{Hub, Limits, Open, Settings};
use rungmq::engine::store::Grown;
use rungmq::protocol::Text;
use rungmq_fuzz::Input;

use crate::simulated::Simulated;
use crate::storage::damage::Fault;
use crate::storage::disk::{Access, Disk};
use crate::storage::manifest::{Manifest, Part, small_frame};
use crate::storage::reader::{opening, read_folder};
use crate::storage::{recovery, salvage};

/// Damage is named or changes nothing, and a salvage always leaves a sound folder.
pub fn recovery(mut input: Input<'_>) {
    let (disk, is_open) = (Simulated::default(), input.flag());
    let parts = [Part::Snapshot(1), Part::Segment(2), Part::Segment(3)];
    let mut sizes = vec![0];
    for part in parts {
        let (mut bytes, body) = (opening(part, *sizes.last().unwrap()), input.run());
        if !body.is_empty() {
            bytes.extend(small_frame(part.at(bytes.len() as u64), |out| out.extend(body)));
        }
        disk.open(&part.to_string(), Access::Replace).unwrap().write(&bytes, 0).unwrap();
        sizes.push(bytes.len() as u64);
    }
    let mut closed = sizes.split_off(2);
    let open = if is_open { closed.pop() } else { None };
    Manifest { snapshot: 1, snapshot_size: sizes[1], closed, open }.install(&disk).unwrap();

    let sound = start(&disk);
    while !input.is_empty() {
        damage(&disk, &mut input);
    }
    let found = start(&disk);
    assert!(found.is_none() || found == sound, "{sound:?} became {found:?}");
    salvage::salvage(&disk).unwrap();
    let salvaged = start(&disk).expect("the salvaged folder is damaged");
    assert!(found.is_none_or(|found| found == salvaged));
}

fn damage(disk: &Simulated, input: &mut Input<'_>) {
    let names = disk.names().unwrap();
    let name = &names[usize::from(input.byte()) % names.len()];
    let file = disk.open(name, Access::Write).unwrap();
    let at = u64::from(u16::from_le_bytes(input.array())) % (file.size().unwrap() + 1);
    match input.byte() % 4 {
        0 => file.cut(at),
        1 if names.len() > 1 => disk.remove(name),
        _ => file.write(input.run(), at),
    }
    .unwrap();
}

/// What the folder holds, unless it is damaged. A broker starts on it, and each session resumes.
fn start(disk: &Simulated) -> Option<String> {
    let model = match read_folder(disk) {
        Ok(found) => found.model,
        Err(Fault::Damaged(_)) => return None,
        Err(fault) => panic!("{fault}"),
    };
    let holds = model.summary();
    let mut hub = Hub::new(&mut Grown, &Limits::SERVER, &Settings::DEFAULT).unwrap();
    hub.set_time(0);
    if recovery::restore(disk, model, hub.restore(), 1).is_ok() {
        let names: Vec<Vec<u8>> =
            hub.host(&mut Open).sessions().map(|it| it.who.client_id.as_bytes().into()).collect();
        for name in names.iter().filter(|name| name.len() < 100) {
            let (link, len) = (hub.open(Text::default()).unwrap(), name.len() as u8);
            let connect = [&[0x10, 13 + len], &b"\0\x04MQTT\x05\0\0\0\0\0"[..], &[len], name];
            hub.receive(link, &connect.concat(), &mut Open);
            let mut turns = 0..10_000;
            while hub.transmit(link, &mut [0; 256], &mut Open) > 0 {
                turns.next().expect("the output never ends");
            }
            hub.remove(link, &mut Open);
        }
        hub.set_time(100_000);
        hub.upkeep(&mut Open);
    }
    Some(holds)
}
