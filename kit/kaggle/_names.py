"""Kaggle's rules for names, which its server applies only after an upload."""

import re
import unicodedata

from kit._messages import KitError, quote

OWNER = "OWNER"  # stands for the user's name in tracked files
KIT_SLUG = "matchday-kit"
NAME = r"[A-Za-z0-9][\w.-]*"
_LONGEST = 50


def slugify(title: str) -> str:
    """
    >>> slugify("Élo: the 2nd try!")
    'elo-the-2nd-try'
    """
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))


def check_slug(slug: str, what: str, shortest: int) -> str:
    if not re.fullmatch(rf"[A-Za-z0-9-]{{{shortest},{_LONGEST}}}", slug):
        raise KitError(f"{what}: found {quote(slug)}, expected {shortest} to {_LONGEST} letters, digits and hyphens")
    return slug


def check_name(name: str, what: str) -> str:
    if not re.fullmatch(NAME, name, re.ASCII):
        raise KitError(f"{what}: found {quote(name)}, expected the name as it stands in its Kaggle address")
    return name
