"""The program that runs the `kaggle` command, and prints why Kaggle refused its last request.

The client drops that reason, and says only "400 Client Error". This file's text is given to `python -c`, so it imports
nothing of the kit.
"""

import runpy
from importlib import import_module
from typing import Any

REFUSAL = "Kaggle refused with "


def main() -> None:
    session = import_module("requests").Session
    send, last = session.send, None

    def send_and_remember(*arguments: Any, **options: Any) -> Any:
        nonlocal last
        last = None  # a request that gets no answer has no reason either
        last = send(*arguments, **options)
        return last

    session.send = send_and_remember
    try:
        runpy.run_module("kaggle", run_name="__main__", alter_sys=True)
    finally:
        if last is not None and not last.ok:
            print(f"\n{REFUSAL}{last.status_code} {' '.join(last.text.split())}")


if __name__ == "__main__":
    main()
