# Sourced by the other scripts.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# `check_platform PYTHON` stops where pip would find no jaxlib, and say only that no version matches.
check_platform() {
    local facts system machine version
    facts=$("$1" -c 'import platform as p; print("%s %s %s" % (p.system(), p.machine(), p.python_version()))') || exit 1
    read -r system machine version <<<"$facts"
    # The shell and its Python can each be an Intel program, also on Apple silicon.
    if [ "$(uname -s) $(uname -m)" = "Darwin x86_64" ]; then system=Darwin machine=x86_64; fi
    case "$system $machine" in
    "Linux x86_64" | "Linux aarch64" | "Darwin arm64") ;;
    "Windows AMD64") echo "error: on Windows, run this script under WSL, or install the kit with pip." >&2 && exit 1 ;;
    *)
        echo "error: JAX, which the kit needs, has no build for $system $machine." >&2
        echo "The kit works on Linux (x86-64 or ARM64), on Macs with Apple silicon, and on Windows (x86-64)." >&2
        if [ "$system" = Darwin ]; then
            echo "On an Intel Mac, use a Linux container or a Kaggle notebook." >&2
            echo "On Apple silicon, leave Rosetta: use a native terminal, and set PYTHON to an arm64 Python." >&2
        fi
        exit 1
        ;;
    esac
    case $version in
    2.* | 3.?.* | 3.10.*)
        echo "error: $1 is Python $version, but the kit needs 3.11 to 3.13; set PYTHON to one of those." >&2
        exit 1
        ;;
    esac
}

# `use_venv [EXTRAS [PINS...]]` installs the kit in .venv and puts that on the PATH.
use_venv() {
    local venv=${KIT_VENV:-$root/.venv} extras=${1:-}
    local stamp=$venv/installed-${extras:-plain}
    if ! cmp -s "$root/pyproject.toml" "$stamp"; then
        if [ -x "$venv/bin/pip" ]; then check_platform "$venv/bin/python"; else check_platform "${PYTHON:-python3}"; fi
        echo "Installing the kit in $venv" >&2
        [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
        "$venv/bin/pip" install --quiet --editable "$root${extras:+[$extras]}" "${@:2}"
        cp "$root/pyproject.toml" "$stamp"
    fi
    export PATH=$venv/bin:$PATH
}

# `find_python 3.12` prints an interpreter of that version, or the default one if there is none.
find_python() {
    for python in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1"*/bin/python python3; do
        "$python" -c '' 2>/dev/null && echo "$python" && return
    done
}
