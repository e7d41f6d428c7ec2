use std::collections::VecDeque;

use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write, WriteReady};
use rungmq::link::embedded_io::{Fixed, Fresh};
use rungmq::link::{LinkError, Stage, Transport};

use crate::{ANYWHERE, read};

/// Panics wherever a real stream would block.
#[derive(Default)]
struct Uart {
    input: VecDeque<u8>,
    output: Vec<u8>,
    room: usize,
    ended: bool,
    fault: Option<ErrorKind>,
}

impl ErrorType for Uart {
    type Error = ErrorKind;
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        self.fault.map_or(Ok(self.ended || !self.input.is_empty()), Err)
    }
}

impl Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        assert!(self.read_ready()?, "this read would block");
        Ok(std::io::Read::read(&mut self.input, buffer).unwrap())
    }
}

impl WriteReady for Uart {
    fn write_ready(&mut self) -> Result<bool, ErrorKind> {
        self.fault.map_or(Ok(self.room > 0), Err)
    }
}

impl Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        assert!(self.write_ready()?, "this write would block");
        let count = bytes.len().min(self.room);
        self.output.extend(&bytes[..count]);
        self.room -= count;
        Ok(count)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        panic!("a flush would block");
    }
}

#[test]
fn a_stream_that_is_not_ready_is_left_alone() {
    let mut link = Fixed::new(Uart { room: 3, ..Uart::default() });
    assert_eq!(read(&mut link), Ok(vec![]));
    assert_eq!(link.write(b""), Ok(0));
    assert_eq!(link.write(b"hello"), Ok(3));
    assert_eq!(link.write(b"lo"), Ok(0));
    assert_eq!(link.poll_shutdown(), Ok(true));
    assert_eq!(link.into_inner().output, b"hel");
}

#[test]
fn a_read_of_nothing_is_the_end_of_the_link() {
    let mut link =
        Fixed::new(Uart { input: b"bye".to_vec().into(), ended: true, ..Uart::default() });
    assert_eq!(read(&mut link).unwrap(), b"bye");
    assert_eq!(read(&mut link), Err(LinkError::Closed));
}

#[test]
fn opening_a_fixed_stream_discards_stale_input() {
    let mut uart = Uart { input: vec![7; 100].into(), ..Uart::default() };
    let mut link = Fixed::new(&mut uart);
    link.open(ANYWHERE).unwrap();
    assert!((0..10).any(|_| link.poll_open() == Ok(Stage::Open)));
    link.stream_mut().input.extend(b"new");
    assert_eq!(read(&mut link).unwrap(), b"new");
}

#[test]
fn each_fresh_link_has_its_own_stream_and_opens_when_that_is_writable() {
    let mut link = Fresh::new(|endpoint| {
        Ok(Uart { input: endpoint.host().to_bytes().to_vec().into(), ..Uart::default() })
    });
    for _ in 0..2 {
        link.open(ANYWHERE).unwrap();
        assert_eq!(link.poll_open(), Ok(Stage::Connecting));
        link.stream_mut().unwrap().room = 1;
        assert_eq!(link.poll_open(), Ok(Stage::Open));
        assert_eq!(read(&mut link).unwrap(), b"broker");
        link.close();
        assert_eq!(read(&mut link), Err(LinkError::Closed));
    }
}

#[test]
fn failures_keep_their_names() {
    let mut nameless = Fresh::new(|_| Err::<Uart, _>(LinkError::NameNotFound));
    assert_eq!(nameless.open(ANYWHERE), Err(LinkError::NameNotFound));
    for (fault, expected) in [
        (ErrorKind::ConnectionRefused, LinkError::Refused),
        (ErrorKind::ConnectionReset, LinkError::Closed),
        (ErrorKind::InvalidData, LinkError::Failed),
    ] {
        let mut link = Fresh::new(|_| Ok(Uart { fault: Some(fault), ..Uart::default() }));
        link.open(ANYWHERE).unwrap();
        assert_eq!(link.poll_open(), Err(expected));
    }
}
