"""Files that look like secrets, which are never uploaded."""

import re
from pathlib import Path

from kit._messages import KitError

from ._client import holds_credentials

_SECRET_NAMES = re.compile(r"\..*|.*\.(env|pem|key|pyc)|kaggle\.json|credentials\.json|access_token", re.IGNORECASE)


def refuse_secret_name(path: Path) -> None:
    """Raise if the file's name, or that of the file which it links to, is that of a secret."""
    if _SECRET_NAMES.fullmatch(path.name) or _SECRET_NAMES.fullmatch(path.resolve().name):
        raise KitError(f"{path}: may hold a secret or a cache, and is never uploaded")


def refuse_credentials(path: Path, content: bytes) -> None:
    if holds_credentials(content):
        raise KitError(f"{path}: holds a Kaggle key or token, and is never uploaded; use Kaggle's Secrets add-on")
