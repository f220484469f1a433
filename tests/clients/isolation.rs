//! Runs a test where nothing but loopback exists, and where every process ends with it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Set only inside the namespaces.
const CLIENTS: &str = "ISOLATED_WITH_CLIENTS";
const SECONDS_ALLOWED: &str = "180";

/// Namespaces belong to a whole process, so the test binary starts itself again for this one test.
pub fn isolated(test: impl FnOnce()) {
    if env::var_os(CLIENTS).is_some() {
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        assert!(routes.lines().count() <= 1, "a route leads out: {routes}");
        assert!(
            Command::new("ip")
                .args(["link", "set", "lo", "up"])
                .status()
                .expect("iproute2 is needed")
                .success()
        );
        return test();
    }
    let installer = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/install-clients"))
        .arg("--where")
        .output()
        .unwrap();
    assert!(installer.status.success(), "run .ci/install-clients first");
    let output = Command::new("timeout")
        .args(["--signal=KILL", SECONDS_ALLOWED])
        .args([
            "unshare",
            "--map-root-user",
            "--net",
            "--pid",
            "--mount-proc",
            "--kill-child",
        ])
        .arg(env::current_exe().unwrap())
        .args([
            "--ignored",
            "--nocapture",
            "--exact",
            std::thread::current().name().unwrap(),
        ])
        .env_clear()
        .env("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
        // Codex's sandbox lets commands write anywhere under /tmp.
        .env("TMPDIR", "/var/tmp")
        .env(
            CLIENTS,
            String::from_utf8(installer.stdout).unwrap().trim_end(),
        )
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    println!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
    assert!(
        output.status.success() && stdout.contains("1 passed"),
        "{}",
        output.status
    );
}

/// The folder with the freshly installed clients and their Node.
pub fn client_programs() -> PathBuf {
    PathBuf::from(env::var_os(CLIENTS).expect("clients run only inside `isolated`")).join("bin")
}
