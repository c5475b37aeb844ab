"""Runs the real Kaggle client in forks of a process that has imported its libraries, which is most of a call's time.

The client itself is imported afresh in each fork, under the test's environment, since importing it signs in.
"""

import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module

LIBRARIES = ["bleach", "dateutil.relativedelta", "kagglesdk", "requests", "slugify", "tqdm"]


class WarmClient(subprocess.Popen):
    def __init__(self):
        command = [sys.executable, "-P", "-X", "utf8", __file__]
        kept = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_"))}
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1, env=kept)

    def run(self, command, timeout, **_):
        """Stands for `subprocess.run` of `python -c PROGRAM` or `python -m kaggle`."""
        with tempfile.NamedTemporaryFile() as output:
            start = command.index("-c" if command[1] != "-m" else "-m")
            call = [command[start:], dict(os.environ), os.path.realpath("."), output.name, timeout]
            print(json.dumps(call), file=self.stdin)
            return subprocess.CompletedProcess(command, int(self.stdout.readline()), output.read())


def be_the_client(arguments, environment, folder, output, limit):
    signal.setitimer(signal.ITIMER_REAL, limit)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY), 1)
    os.dup2(1, 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    flag, program, *rest = arguments
    sys.argv = [flag, *rest]
    try:
        if flag == "-m":
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            exec(program, {"__name__": "__main__"})
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except Exception:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    for library in LIBRARIES:
        import_module(library)
    for line in sys.stdin:
        if os.fork() == 0:
            status = be_the_client(*json.loads(line))
            sys.stdout.flush()
            os._exit(status)  # tearing down the libraries would take as long as the call
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
