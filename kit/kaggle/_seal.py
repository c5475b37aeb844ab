"""A hash of a kernel's text in its own first line, which shows an edit on Kaggle without any record of the push."""

import hashlib
import json
import re
from collections.abc import Sequence

_SEAL = "# Added by `kit kaggle push`. Seal: {}\n"
_SEALED = re.compile(_SEAL.format(r"\w+"))


def seal(texts: Sequence[str]) -> str:
    """The line that goes before the first of these cells, or before a script."""
    kept = [text.strip() for text in texts if text.strip()]
    return _SEAL.format(hashlib.sha256(json.dumps(kept).encode()).hexdigest()[:16])


def is_sealed(texts: Sequence[str]) -> bool:
    found = _SEALED.match(texts[0]) if texts else None
    return found is not None and found[0] == seal([texts[0][found.end() :], *texts[1:]])
