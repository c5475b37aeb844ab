import json
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from stand_in import StandIn
from warm_client import WarmClient

from kit.kaggle import Client, new_kernel
from kit.kaggle._notebook import cell, new_notebook


@pytest.fixture(autouse=True)
def _no_real_account(monkeypatch, tmp_path):
    """No test can see the developer's credentials, proxies or inputs."""
    for name in list(os.environ):
        if name.startswith(("KAGGLE_", "KIT_INPUT", "KIT_WORKING", "XDG_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KAGGLE_API_ENVIRONMENT", "LOCALHOST")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def _warm_client():
    with WarmClient() as warm:
        yield warm


@pytest.fixture
def quick_client(monkeypatch, request):
    """The client starts quickly where the system can fork."""
    if sys.platform == "linux":
        warm = vars(subprocess) | {"run": request.getfixturevalue("_warm_client").run}
        monkeypatch.setattr("kit.kaggle._client.subprocess", SimpleNamespace(**warm))


@pytest.fixture
def kaggle(cold_kaggle, quick_client):
    """The stand-in."""
    return cold_kaggle


@pytest.fixture
def cold_kaggle(monkeypatch, tmp_path):
    """The stand-in, with the client started as users start it."""
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name, value in server.environment(tmp_path / "home").items():
            monkeypatch.setenv(name, value)
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def client():
    return Client(poll_interval=0.01)


@pytest.fixture
def make_kernel(tmp_path, write):
    """A kernel for the competition `cup`, whose files are in ./input. Returns its folder."""
    write("id,won\n1,0.5\n2,0.5\n", "input/cup/sample_submission.csv")
    write("id,edge\n1,0.25\n2,0.75\n", "input/cup/test.csv")
    folder = new_kernel(tmp_path / "mine", competition="cup")
    original = json.loads((folder / "kernel-metadata.json").read_text())

    def make_kernel(*cells, script=False, **metadata):
        if script:  # it starts in a fraction of a notebook's time
            write("\n".join(cells), "mine/main.py")
            metadata |= {"code_file": "main.py", "kernel_type": "script"}
        elif cells:
            (folder / "notebook.ipynb").write_text(json.dumps(new_notebook(list(map(cell, cells)))))
        (folder / "kernel-metadata.json").write_text(json.dumps(original | metadata))
        return folder

    return make_kernel
