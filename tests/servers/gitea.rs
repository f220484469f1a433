//! A Gitea with one user and one private repository, which holds the world's first commit.

use crate::daemon::{Daemon, free_port};
use crate::support::{Output, Repo, World, made_up_token};
use crate::tools::tools;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;

const USER: &str = "tester";
/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Gitea {
    _daemon: Daemon,
    address: String,
    pub password: String,
    /// The repository as the server keeps it.
    pub stored: Repo,
    pub world: World,
}

fn configuration(port: u16) -> String {
    format!(
        "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
         DISABLE_SSH = true\nOFFLINE_MODE = true\nLFS_START_SERVER = true\n\
         [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\n\
         [repository]\nENABLE_PUSH_CREATE_USER = true\nDEFAULT_PUSH_CREATE_PRIVATE = true\n\
         [security]\nINSTALL_LOCK = true\n\
         [cron.update_checker]\nENABLED = false\n\
         [actions]\nENABLED = false\n"
    )
}

impl Gitea {
    pub fn start() -> Self {
        let world = World::new();
        let port = free_port();
        let folder = world
            .at("gitea")
            .with_env("HOME", world.root.join("gitea"))
            .with_env("PATH", "/usr/bin:/bin");
        folder.write("custom/conf/app.ini", &configuration(port));
        // A copy, since the user that it runs as may not reach the cache.
        folder
            .with_env("TOOLS", tools())
            .sh("cp \"$TOOLS/gitea\" .");
        let is_root = world.root.metadata().unwrap().uid() == 0;
        if is_root {
            folder.sh(&format!("chmod a+x ..; chown -R {NOBODY}:{NOBODY} ."));
        }
        let gitea = |arguments: &[&str]| {
            let mut command = folder.command(folder.path.join("gitea"));
            if is_root {
                command.uid(NOBODY).gid(NOBODY).env("USER", "nobody");
            }
            command.args(arguments).env("GITEA_WORK_DIR", &folder.path);
            command
        };
        let daemon = Daemon::start(
            &mut gitea(&["web"]),
            &world.root.join("gitea.log"),
            "Starting new Web server",
        );
        let password = made_up_token(fastrand::u64(..));
        let mut create = gitea(&[
            "admin",
            "user",
            "create",
            "--username",
            USER,
            "--email",
            "tester@example.com",
        ]);
        Output::of(
            create.args(["--password", &password, "--must-change-password=false"]),
            None,
        )
        .exits(0);

        let stored = world.at(&format!("gitea/data/gitea-repositories/{USER}/tides.git"));
        let stored = stored.with_env("GIT_DIR", ".");
        let server = Self {
            _daemon: daemon,
            address: format!("127.0.0.1:{port}"),
            password,
            stored,
            world,
        };
        server
            .world
            .at("seed")
            .git(&["config", "--global", "credential.helper", "store"]);
        server.remember(Some(&server.password));
        server
            .world
            .at("seed")
            .git(&["push", "-q", &server.url(None), "main"]);
        server
    }

    pub fn url(&self, password: Option<&str>) -> String {
        let login = password
            .map(|password| [USER, ":", password, "@"].concat())
            .unwrap_or_default();
        format!("http://{login}{}/{USER}/tides.git", self.address)
    }

    /// Sets the login that git's credential store has for the server.
    pub fn remember(&self, password: Option<&str>) {
        let line = password
            .map(|_| self.url(password) + "\n")
            .unwrap_or_default();
        self.world.at("home").write(".git-credentials", &line);
    }

    pub fn clone(&self, name: &str) -> Repo {
        self.world
            .at("")
            .git(&["clone", "-q", &self.url(None), name]);
        self.world.at(name)
    }
}
