# shellcheck shell=bash
# Sourced by the scripts that run from a checkout. It installs only what is missing.

NEWEST_PYTHON=3.14

# uv.lock has wheels for no others.
check_python() {
    "$1" - "$NEWEST_PYTHON" <<'END'
import sys
newest = sys.argv[1]
if sys.maxsize < 2**32 or not (3, 11) <= sys.version_info[:2] <= tuple(map(int, newest.split("."))):
    found = f"{sys.version.split()[0]}, {64 if sys.maxsize > 2**32 else 32}-bit"
    sys.exit(f"Error: ssde-live needs a 64-bit Python from 3.11 to {newest}, but {sys.executable} is {found}.")
END
}

need_packages() {
    local missing=() name sudo=()
    for name; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" -eq 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

need_uv() {
    PATH=$PATH:$PWD/.uv/bin
    uv --version &>/dev/null && return
    # In a venv of its own: Debian's pip refuses to install into the system.
    python3 -c 'import ensurepip' &>/dev/null || need_packages python3-venv ca-certificates
    python3 -m venv .uv
    .uv/bin/pip install --quiet uv
    PATH=$PWD/.uv/bin:$PATH
}
