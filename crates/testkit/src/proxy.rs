//! A loopback proxy that can go silent or slow, as a broken network does.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

pub struct Proxy {
    pub port: u16,
    is_silent: Arc<AtomicBool>,
    delay_micros: Arc<AtomicU64>,
}

impl Proxy {
    pub fn to(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            port: listener.local_addr().unwrap().port(),
            is_silent: Arc::default(),
            delay_micros: Arc::default(),
        };
        let (is_silent, delay_micros) = (proxy.is_silent.clone(), proxy.delay_micros.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(("127.0.0.1", target)) else { continue };
                for (from, to, delay_micros) in [
                    (client.try_clone().unwrap(), server.try_clone().unwrap(), Arc::default()),
                    (server, client, delay_micros.clone()),
                ] {
                    let is_silent = is_silent.clone();
                    thread::spawn(move || forward(from, to, &is_silent, &delay_micros));
                }
            }
        });
        proxy
    }

    /// While it is silent, bytes are held back and connections stay open.
    pub fn set_silent(&self, is_silent: bool) {
        self.is_silent.store(is_silent, Ordering::SeqCst);
    }

    /// Each chunk from the server is held for this long.
    pub fn set_delay(&self, delay: Duration) {
        self.delay_micros.store(delay.as_micros() as u64, Ordering::SeqCst);
    }
}

fn forward(mut from: TcpStream, mut to: TcpStream, is_silent: &AtomicBool, delay_micros: &AtomicU64) {
    let mut buffer = [0; 16 * 1024];
    let _ = to.set_nodelay(true);
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        thread::sleep(Duration::from_micros(delay_micros.load(Ordering::SeqCst)));
        while is_silent.load(Ordering::SeqCst) {
            thread::sleep(Duration::from_millis(5));
        }
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}
