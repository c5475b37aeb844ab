# Sourced by the other scripts.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# `use_venv [EXTRAS [PINS...]]` installs the kit in .venv and puts that on the PATH.
use_venv() {
    local venv=${KIT_VENV:-$root/.venv} extras=${1:-}
    local stamp=$venv/installed-${extras:-plain}
    if ! cmp -s "$root/pyproject.toml" "$stamp"; then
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
