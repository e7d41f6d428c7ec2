//! `/metrics` and `/health` over HTTP.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use httparse::Status;

use super::Config;
use crate::daemon::control::{Control, Question};

const MOST_REQUESTS: usize = 64;

/// Each request has a thread, and `ulimit -v` counts all of its stack.
const STACK_BYTES: usize = 128 << 10;
/// Short, so that silent links soon give way.
const REQUEST_TIME: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(5);

/// Where to serve, if anywhere.
pub fn address(config: &Config) -> Result<Option<SocketAddr>> {
    let Some(text) = &config.address else { return Ok(None) };
    let found =
        text.to_socket_addrs().with_context(|| format!("cannot serve metrics on {text:?}"))?.next();
    ensure!(
        found.is_none_or(|address| address.ip().is_loopback()) || config.allow_anonymous,
        "anyone who can reach {text} could read the metrics; if that is meant, set allow_anonymous = true in [monitor]"
    );
    Ok(found)
}

pub fn serve(address: SocketAddr, control: Control) -> Result<()> {
    let listener =
        TcpListener::bind(address).with_context(|| format!("cannot serve metrics on {address}"))?;
    tracing::info!(event = "serving_metrics", address = listener.local_addr()?.to_string());
    let control = Arc::new(control);
    thread::Builder::new().name("metrics".into()).spawn(move || {
        for stream in listener.incoming() {
            let control = Arc::clone(&control);
            match stream {
                Ok(_) if Arc::strong_count(&control) > MOST_REQUESTS + 1 => {}
                Ok(stream) => {
                    let thread = thread::Builder::new().stack_size(STACK_BYTES);
                    // A request that fails has only itself to tell.
                    let _ = thread.spawn(move || answer(stream, &control));
                }
                Err(_) => thread::sleep(Duration::from_millis(100)),
            }
        }
    })?;
    Ok(())
}

/// The method and the path, without any query; or none if the request is too large.
fn read_request(stream: &mut TcpStream) -> io::Result<Option<(String, String)>> {
    let (mut bytes, mut len, deadline) = ([0; 8192], 0, Instant::now() + REQUEST_TIME);
    while len < bytes.len() {
        stream.set_read_timeout(Some(deadline - Instant::now()))?;
        len += Some(stream.read(&mut bytes[len..])?)
            .filter(|&len| len > 0)
            .ok_or(io::ErrorKind::InvalidData)?;
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&bytes[..len]) {
            Ok(Status::Partial) => {}
            Ok(Status::Complete(_)) => {
                let path = request.path.and_then(|path| path.split('?').next());
                return Ok(request.method.map(String::from).zip(path.map(String::from)));
            }
            Err(httparse::Error::TooManyHeaders) => break,
            Err(error) => return Err(io::Error::other(error)),
        }
    }
    Ok(None)
}

fn answer(mut stream: TcpStream, control: &Control) -> io::Result<()> {
    let request = read_request(&mut stream)?;
    let (method, path) = request.clone().unwrap_or_default();
    let ask = |question| match control.ask(question) {
        Ok(text) => ("200 OK", text),
        Err(text) => ("503 Service Unavailable", text),
    };
    let (status, body) = match (method.as_str(), path.as_str()) {
        _ if request.is_none() => (
            "431 Request Header Fields Too Large",
            "it is over 8 kB, or has over 64 headers\n".into(),
        ),
        ("GET" | "HEAD", "/metrics") => ask(Question::Metrics),
        ("GET" | "HEAD", "/health") => ask(Question::Health),
        ("GET" | "HEAD", _) => ("404 Not Found", "try /metrics or /health\n".into()),
        _ => ("501 Not Implemented", "use GET\n".into()),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n{}",
        body.len(),
        if method == "HEAD" { "" } else { &body },
    );
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.write_all(response.as_bytes())
}
