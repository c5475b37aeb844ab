# Sourced by the other scripts: `use_venv [EXTRAS]` installs the kit in .venv and puts that on the PATH.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

use_venv() {
    local venv=${KIT_VENV:-$root/.venv} extras=${1:-}
    local stamp=$venv/installed-${extras:-plain}
    if ! cmp -s "$root/pyproject.toml" "$stamp"; then
        echo "Installing the kit in $venv" >&2
        [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
        "$venv/bin/pip" install --quiet --editable "$root${extras:+[$extras]}"
        cp "$root/pyproject.toml" "$stamp"
    fi
    export PATH=$venv/bin:$PATH
}
