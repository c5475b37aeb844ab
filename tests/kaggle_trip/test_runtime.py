import os
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest

from kit import KitError, runtime


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, ("local", None)),
        ({"COLAB_RELEASE_TAG": "x"}, ("colab", None)),
        ({"KAGGLE_KERNEL_RUN_TYPE": "Interactive", "COLAB_RELEASE_TAG": "x"}, ("kaggle", "interactive")),
        ({"KAGGLE_KERNEL_RUN_TYPE": "Batch", "KAGGLE_IS_COMPETITION_RERUN": ""}, ("kaggle", "batch")),
        ({"KAGGLE_KERNEL_RUN_TYPE": "Batch", "KAGGLE_IS_COMPETITION_RERUN": "1"}, ("kaggle", "rerun")),
        ({"KAGGLE_KERNEL_RUN_TYPE": "Batch", "KAGGLE_IS_COMPETITION_RERUN": "True"}, ("kaggle", "rerun")),
    ],
)
def test_platform_and_folders(monkeypatch, tmp_path, environment, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    run = runtime()
    assert (run.platform, run.mode) == expected
    on_kaggle = ("/kaggle/input", "/kaggle/working")
    assert (str(run.input), str(run.working)) == (on_kaggle if run.mode else (str(tmp_path / "input"), str(tmp_path)))


def test_devices_are_those_that_jax_sees_and_not_those_announced():
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=3", "JAX_PLATFORMS": "cpu", "ISTPUVM": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "kit", "runtime"], env=os.environ | flags, capture_output=True, text=True
    )
    assert "cpu, 3 devices" in done.stdout


def test_a_platform_that_this_machine_lacks_is_one_clear_error():
    command = [sys.executable, "-m", "kit", "runtime"]
    variables = os.environ | {"JAX_PLATFORMS": "cuda", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("error: JAX cannot start as JAX_PLATFORMS=cuda asks")


def test_the_scripts_stop_on_an_intel_mac_before_pip(write, tmp_path):
    write('#!/bin/sh\n[ "$1" = -s ] && echo Darwin || echo x86_64\n', "bin/uname").chmod(0o755)
    variables = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "KIT_VENV": "venv", "PYTHON": sys.executable}
    script = Path(__file__).parents[2] / "scripts/push"
    done = subprocess.run([script], env=variables, capture_output=True, text=True)
    assert (done.returncode, "Intel Mac" in done.stderr, Path("venv").exists()) == (1, True, False)


def test_a_missing_accelerator_is_reported():
    absent = "gpu" if jax.default_backend() == "tpu" else "tpu"
    with pytest.raises(KitError, match="was asked for, but JAX sees only"):
        runtime(absent)


@pytest.mark.parametrize(("job", "platform"), [("sequential", "cpu"), ("batched", None)])
def test_a_job_gets_its_device_and_full_precision(job, platform):
    with runtime().place(job):
        assert jnp.ones(2).device == jax.devices(platform)[0]
        assert "HIGHEST" in jax.jit(jnp.matmul).lower(jnp.eye(2), jnp.eye(2)).as_text()


@pytest.mark.parametrize(
    ("source", "mount"),
    [
        ("cup", "cup"),
        ("cup", "competitions/cup"),
        ("ann/cup", "cup"),
        ("ann/cup", "datasets/ann/cup"),
        ("ann/cup", "datasets/organizations/ann/cup"),
        ("cup", "datasets/organizations/ann/cup"),
        ("ann/cup", "notebooks/ann/cup"),
    ],
)
def test_files_are_found_under_any_layout(write, source, mount):
    file = write("", f"input/{mount}/stage 2/Test.csv")
    write("", "input/datasets/bob/other/contest.csv")
    assert runtime().find("test.csv") == runtime().find("*2/t*.csv", source) == file


def test_several_matches_or_none_are_an_error(write):
    write("", "input/datasets/ann/cup/submission.csv")
    write("", "input/datasets/bob/cup/submission.csv")
    with pytest.raises(KitError, match=r"matches 2 inputs.*such as 'bob/cup/submission\.csv'.*ann.*bob"):
        runtime().find("submission.csv")
    with pytest.raises(KitError, match="found no input 'cy/cup'"):
        runtime().folder("cy/cup")
    with pytest.raises(KitError, match=r"found no file 'test\.csv'"):
        runtime().find("test.csv", "ann/cup")
