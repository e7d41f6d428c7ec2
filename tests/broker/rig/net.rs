//! A listener in memory, whose links can be split, stalled and cut.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use rungmq::link::{LinkError, Listener};

#[derive(Default)]
pub struct Pipe {
    pub to_broker: VecDeque<u8>,
    pub from_broker: Vec<u8>,
    /// The most bytes of one read or write.
    pub piece: usize,
    /// How many more bytes the broker can write.
    pub room: usize,
    /// Whether the client has closed it.
    pub is_cut: bool,
    /// Whether the broker has.
    pub is_closed: bool,
}

#[derive(Default)]
pub struct Pipes {
    pub all: Vec<Pipe>,
    accepted: usize,
    /// Counts whatever would wake a program that waits on its sockets.
    pub activity: u64,
}

#[derive(Clone, Default)]
pub struct Net(pub Rc<RefCell<Pipes>>);

impl Net {
    pub fn dial(&self) -> usize {
        let all = &mut self.0.borrow_mut().all;
        all.push(Pipe { piece: usize::MAX, room: usize::MAX, ..Pipe::default() });
        all.len() - 1
    }

    pub fn activity(&self) -> u64 {
        self.0.borrow().activity
    }

    fn carry(
        &self,
        link: u32,
        carry: impl FnOnce(&mut Pipe) -> Result<usize, LinkError>,
    ) -> Result<usize, LinkError> {
        let pipes = &mut *self.0.borrow_mut();
        let pipe = &mut pipes.all[link as usize];
        assert!(!pipe.is_closed, "link {link} is used after its close");
        carry(pipe).inspect(|&len| pipes.activity += len as u64)
    }
}

impl Listener for Net {
    fn accept(&mut self) -> Option<u32> {
        let pipes = &mut *self.0.borrow_mut();
        pipes.all.get(pipes.accepted)?;
        (pipes.accepted, pipes.activity) = (pipes.accepted + 1, pipes.activity + 1);
        Some(pipes.accepted as u32 - 1)
    }

    fn peer_name(&mut self, link: u32, name: &mut [u8]) -> usize {
        name[..6].copy_from_slice(format!("link{:02}", link % 100).as_bytes());
        6
    }

    fn read(&mut self, link: u32, buffer: &mut [u8]) -> Result<usize, LinkError> {
        assert!(!buffer.is_empty());
        self.carry(link, |pipe| {
            if pipe.is_cut && pipe.to_broker.is_empty() {
                return Err(LinkError::Closed);
            }
            let len = buffer.len().min(pipe.piece).min(pipe.to_broker.len());
            buffer.iter_mut().zip(pipe.to_broker.drain(..len)).for_each(|(to, byte)| *to = byte);
            Ok(len)
        })
    }

    fn write(&mut self, link: u32, bytes: &[u8]) -> Result<usize, LinkError> {
        self.carry(link, |pipe| {
            if pipe.is_cut {
                return Err(LinkError::Closed);
            }
            let len = bytes.len().min(pipe.piece).min(pipe.room);
            pipe.from_broker.extend(&bytes[..len]);
            pipe.room -= len;
            Ok(len)
        })
    }

    fn close(&mut self, link: u32) {
        let closed = self.carry(link, |pipe| {
            pipe.is_closed = true;
            Ok(1)
        });
        closed.unwrap();
    }
}
