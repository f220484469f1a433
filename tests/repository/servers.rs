//! Stand-ins for ssh and for a web server, which record what reaches them.

use crate::support::{Repo, World};
use std::sync::{Arc, Mutex};

/// Makes `repo` reach the world's remote through a stand-in for ssh, which opens no socket.
/// `script` runs on each connection, before the server does.
pub fn reach_by_ssh(world: &World, repo: &Repo, script: &str) {
    let root = world.root.display();
    let ssh = format!(
        "#!/bin/sh\n\
         for request; do :; done\n\
         echo \"${{request%% *}}\" >>'{root}/connections'\n\
         {script}\n\
         exec sh -c \"$request\"\n"
    );
    world
        .at("")
        .write("connections", "")
        .write_script("ssh", &ssh);
    repo.git(&["config", "core.sshCommand", &format!("{root}/ssh")]);
    repo.git(&["config", "ssh.variant", "simple"]);
    let url = format!("forge.invalid:{root}/remote.git");
    repo.git(&["remote", "set-url", "origin", &url]);
}

/// The programs that the stand-in for ssh was asked for since the last call.
pub fn take_connections(world: &World) -> Vec<String> {
    let top = world.at("");
    let connections = top.read("connections");
    top.write("connections", "");
    connections.lines().map(str::to_owned).collect()
}

/// A web server on the loopback interface that answers 403 to everything.
pub struct Forbidding {
    pub address: String,
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Forbidding {
    pub fn start() -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let started = Self {
            address: server.server_addr().to_string(),
            server: server.clone(),
            requests: requests.clone(),
        };
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                requests.lock().unwrap().push(request.url().to_owned());
                let _ = request.respond(tiny_http::Response::empty(403));
            }
        });
        started
    }

    /// The URLs that were asked for.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Forbidding {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
