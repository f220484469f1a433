#!/bin/sh
# Builds and installs git continuity from this checkout, with its manual page and shell completions.
# It goes into $CARGO_INSTALL_ROOT, or else $CARGO_HOME, or else ~/.cargo. Arguments go to `cargo install`.
set -eu

root=${CARGO_INSTALL_ROOT:-${CARGO_HOME:-$HOME/.cargo}}
cargo install --locked --path "$(dirname "$0")" --root "$root" "$@"
"$root/bin/git-continuity" install-help
