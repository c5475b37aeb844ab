"""The official `kaggle` command, with its silent failures made loud.

It runs as a process of its own: importing it signs in, and its calls have no time limit.
"""

import importlib.util
import inspect
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from kit._messages import KitError
from kit._progress import progress_bar

from . import _launch

Answer = TypeVar("Answer")

_SIGN_IN = (
    "found no valid Kaggle credentials. Run `kaggle auth login`, or create a token at "
    "https://www.kaggle.com/settings and put it in KAGGLE_API_TOKEN or in ~/.kaggle/access_token"
)
_SECRET_VARIABLES = ("KAGGLE_KEY", "KAGGLE_API_TOKEN")
_SECRET_SHAPES = r"KGAT_\w+|\b[0-9a-f]{32}\b"
_SHORTEST_KEY = 20  # characters; real keys and tokens are longer
_TRIES = 4
_LONGEST_REASON = 500  # characters; a proxy may answer with a whole page


class CallError(KitError):
    """A call that failed, with its HTTP status if it had one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def absent(self) -> bool:
        """Kaggle answers 403 for what does not exist."""
        return self.status in (403, 404)


@dataclass(frozen=True)
class Client:
    """Calls the official `kaggle` command, with time limits.

    Args:
        call_limit: the seconds that one call may take.
        transfer_limit: the seconds that an upload or a download may take.
        poll_interval: the seconds between two checks on a run or a score.
    """

    call_limit: float = 120
    transfer_limit: float = 3600
    poll_interval: float = 10

    def owner(self) -> str:
        """The user's Kaggle name, from the client's own settings.

        Raises:
            KitError: if neither `KAGGLE_USERNAME` nor the client gives one.
        """
        if name := os.environ.get("KAGGLE_USERNAME"):
            return name
        try:
            return self.call("config", "view", expect=r"username: (?!None\n)(\S+)")[1]
        except KitError as error:
            raise KitError(f"found no Kaggle user name; give --owner, or set KAGGLE_USERNAME ({error})") from error

    def call(self, *arguments: object, expect: str = "", transfer: bool = False) -> re.Match[str]:
        """Run one `kaggle` command.

        The client exits with 0 on many failures, so success is only ever what `expect` proves.

        Args:
            *arguments: its words, such as `"kernels", "status", name`.
            expect: a regular expression that its output must hold.
            transfer: allow it `transfer_limit` in place of `call_limit`.

        Returns:
            The match of `expect`.

        Raises:
            KitError: if the client or the credentials are missing, or the call fails or takes too long.
        """
        command = f"kaggle {arguments[0]} {arguments[1]}"
        for attempt in range(_TRIES):
            status, output = self._run(arguments, command, self.transfer_limit if transfer else self.call_limit)
            output, _, refusal = output.partition(f"\n{_launch.REFUSAL}")
            code = int(refusal[:3]) if status and refusal else None
            if code != 429 or attempt == _TRIES - 1:
                break
            time.sleep(self.poll_interval * 2**attempt)  # a refused request did nothing, so it is safe to repeat
        if "User cancelled operation" in output:
            raise KeyboardInterrupt
        if "Authentication required" in output:
            raise KitError(_SIGN_IN)
        found = None if status else re.search(expect, output)
        if found is None:
            reason = _reason(refusal[3:]) if code else ""
            said = f"{reason}\n" * (reason not in output) + (output.strip() or "it printed nothing")
            raise CallError(f"`{command}` failed: {said}", code)
        return found

    def wait(self, doing: str, look: Callable[[], Answer | None], limit: float, remedy: str) -> Answer:
        """Poll until there is an answer. A few failed calls in a row are put down to the network.

        Args:
            doing: words for the progress bar and the error, such as `waiting for the run`.
            look: returns the answer, or None while there is none.
            limit: the most seconds to wait.
            remedy: what the error advises.

        Returns:
            The answer.

        Raises:
            KitError: after the limit, or after four failed calls in a row.
        """
        deadline, failures = time.monotonic() + limit, 0
        with progress_bar(doing, "check", None) as bar:
            while True:
                try:
                    if (answer := look()) is not None:
                        return answer
                    failures = 0
                except CallError as error:
                    if (failures := failures + 1) == _TRIES:
                        raise KitError(f"{error}; {remedy}") from error
                if (left := deadline - time.monotonic()) <= 0:
                    raise KitError(f"gave up {doing} after the time limit of {limit:g} s; {remedy}")
                time.sleep(min(self.poll_interval, left))
                bar.update()

    def _run(self, arguments: tuple[object, ...], command: str, limit: float) -> tuple[int, str]:
        if importlib.util.find_spec("kaggle") is None:
            raise KitError("the Kaggle client is not installed; install the kit's extra `kaggle`")
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-X", "utf8", "-c", inspect.getsource(_launch), "-W", *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=limit,
            )
        except subprocess.TimeoutExpired:
            raise CallError(
                f"`{command}` gave no answer in {limit:g} s, and may or may not have taken effect"
            ) from None
        return done.returncode, redact(done.stdout.decode(errors="replace").replace("\r\n", "\n"))


def _reason(body: str) -> str:
    """Kaggle's own words in the body of a refusal."""
    try:
        answer = json.loads(body)
        return redact(str(answer.get("error", answer)["message"]))[:_LONGEST_REASON]
    except (ValueError, AttributeError, KeyError, TypeError):
        return body.strip().removeprefix("{}")[:_LONGEST_REASON]


def holds_credentials(content: bytes) -> bool:
    """Whether this has a Kaggle token in it, or the key that this process signs in with."""
    # A shorter value is no real key, and could occur by chance.
    own = [value for name in _SECRET_VARIABLES if len(value := os.environ.get(name, "")) >= _SHORTEST_KEY]
    shapes = [*map(re.escape, own), rf"KGAT_\w{{{_SHORTEST_KEY}}}"]
    return re.search("|".join(shapes).encode(), content) is not None


def redact(text: str) -> str:
    """Text from Kaggle without credentials, and without the control characters that a terminal would obey."""
    secrets = [re.escape(os.environ[name]) for name in _SECRET_VARIABLES if os.environ.get(name)]
    text = re.sub("|".join([*secrets, _SECRET_SHAPES]), "***", text)
    return re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f]", "", text)
