//! An sshd that lets one new key run git's server programs, and nothing else.

use crate::daemon::{Daemon, free_port};
use crate::support::{Repo, World};

pub struct Sshd {
    _daemon: Daemon,
    pub world: World,
}

impl Sshd {
    /// The world's git reaches it as the host `server`, with the key `~/key`.
    pub fn start() -> Self {
        let world = World::new();
        let port = free_port();
        let home = world.at("home");
        let folder = home.path.display();
        home.sh("ssh-keygen -q -t ed25519 -N '' -f host; ssh-keygen -q -t ed25519 -N '' -f key");
        home.write("known_hosts", &format!("server {}", home.read("host.pub")));
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/key.pub\n\
             AuthenticationMethods publickey\nStrictModes no\nPidFile none\nDisableForwarding yes\nPermitUserRC no\n\
             SetEnv HOME={folder}\nForceCommand git-shell -c \"$SSH_ORIGINAL_COMMAND\"\n"
        );
        let client = format!(
            "HostName 127.0.0.1\nPort {port}\nHostKeyAlias server\nUserKnownHostsFile {folder}/known_hosts\n\
             IdentityFile {folder}/key\nIdentitiesOnly yes\nIdentityAgent none\n"
        );
        home.write("sshd_config", &server)
            .write("ssh_config", &client);
        home.git(&[
            "config",
            "--global",
            "core.sshCommand",
            "ssh -F ~/ssh_config",
        ]);
        let mut sshd = home.command("/usr/sbin/sshd");
        sshd.args(["-D", "-e", "-f"])
            .arg(home.path.join("sshd_config"));
        Self {
            _daemon: Daemon::start(&mut sshd, &home.path.join("sshd.log"), "Server listening"),
            world,
        }
    }

    pub fn clone(&self, name: &str) -> Repo {
        self.world.at("").git(&[
            "clone",
            "-q",
            &format!("server:{}", self.world.remote().path.display()),
            name,
        ]);
        self.world.at(name)
    }
}
