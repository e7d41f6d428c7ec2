//! What a person types on a command line: a broker's address, and the words of `-D`.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::os::unix::ffi::OsStrExt;

use rungmq::link::Endpoint;
use rungmq::protocol::PacketType;
use rungmq::protocol::properties::Place;
use rungmq_fuzz::Input;

use crate::properties::Lists;

/// An address agrees with `std`, and whatever is taken can be written and read again.
pub fn address(input: Input<'_>) {
    let Ok(text) = str::from_utf8(input.0) else { return };
    let found = Endpoint::parse(text);
    if let Ok(address) = text.parse::<SocketAddr>()
        && text.len() <= Endpoint::LONGEST_HOST
        && !text.contains('%')
    {
        let expected = NonZeroU16::new(address.port()).map(|it| (Some(address.ip()), Some(it)));
        assert_eq!(found.ok().map(|(host, port)| (Endpoint::ip_of(host), port)), expected);
    }
    if let Ok((host, Some(port))) = found {
        assert_eq!(Endpoint::parse(&format!("[{host}]:{port}")), found);
    }
}

/// Each list that is taken is valid in its packet.
pub fn properties(mut input: Input<'_>) {
    let request = input.pick(&[PacketType::Publish, PacketType::Subscribe]);
    let words = input.0.split(|&byte| byte == b'\n').map(|word| OsStr::from_bytes(word).into());
    let Ok(lists) = Lists::parse(&words.collect::<Vec<_>>(), request) else { return };
    lists.connect.get().check(PacketType::Connect.into()).unwrap();
    lists.will.get().check(Place::WILL).unwrap();
    lists.disconnect.get().check(PacketType::Disconnect.into()).unwrap();
    lists.request.get().check(request.into()).unwrap();
    assert_ne!(lists.receive_maximum, Some(0));
}
