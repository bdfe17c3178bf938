# shellcheck shell=bash
# Sourced by the scripts that run from a checkout. It installs only what is missing.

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
