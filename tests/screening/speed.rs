//! Repetitive input takes time in proportion to its length.

use std::time::{Duration, Instant};

use crate::screen;

/// Each makes some rule start over and over.
const REPEATED: &[&str] = &[
    "a",
    "/",
    "\\",
    "sk-",
    "eyJ",
    "key",
    "key=",
    "a://b:",
    "curl ",
    "ses_",
    "a.",
    "A=1 ",
    "A=1\n",
    "/tmp/a ",
    "'/tmp/a ",
    "~a",
    "1 ",
    "a\0",
    "password=",
    "PASSWORD=",
    "password=\"潮",
    "password=$ж1",
    "a\0a\0a\0a\0潮",
    "Bearer-",
    "Private-Lines: ",
    "-----END PRIVATE KEY-----",
    "/home/ada/tides",
];

fn fastest_time(text: &str) -> Duration {
    let time = |_| {
        let start = Instant::now();
        std::hint::black_box(screen().text(text));
        start.elapsed()
    };
    (0..3).map(time).min().unwrap()
}

#[test]
fn repetitive_input_takes_linear_time() {
    for piece in REPEATED {
        let [short, long] =
            [2_000, 64_000].map(|length| fastest_time(&piece.repeat(length / piece.len())));
        // Linear time gives a factor of 32 and quadratic time 1,024. The rest is room for a busy
        // machine.
        assert!(
            long < short * 250 + Duration::from_millis(50),
            "{piece:?}: {short:?}, then {long:?}"
        );
    }
}
