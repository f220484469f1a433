//! A server process on loopback that lives as long as its test.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

pub struct Daemon(Child);

pub fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

pub fn free_port() -> u16 {
    listener().1
}

impl Daemon {
    /// Returns once the server has written `ready` to its log. Only it can tell that the port is
    /// its own.
    pub fn start(command: &mut Command, log: &Path, ready: &str) -> Self {
        let file = File::create(log).unwrap();
        let mut daemon = Self(
            command
                .stdout(file.try_clone().unwrap())
                .stderr(file)
                .spawn()
                .unwrap(),
        );
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            let said = std::fs::read_to_string(log).unwrap();
            if said.contains(ready) {
                return daemon;
            }
            assert!(
                daemon.0.try_wait().unwrap().is_none() && Instant::now() < deadline,
                "it did not start:\n{said}"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
