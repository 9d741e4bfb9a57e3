"""What the runtime learns of this machine: its CPU quota and its processor's features."""

import os
import platform

import pytest

import tf2iree
from tf2iree.artifact.description import TargetDescription
from tf2iree.backend.targets.cpu import find_cpu
from tf2iree.runtime import cores, cpuid, processor

V1 = "4:memory:/other\n3:cpuset:/other\n2:cpu,cpuacct:/pod/app\n0::/\n"
V2 = "0::/pod/app\n"


def v1_quota(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        (V2, {"pod/app/cpu.max": "250000 100000"}, 3),
        (V2, {"pod/app/cpu.max": "max 100000", "pod/cpu.max": "100000 50000"}, 2),
        (V2, {"pod/app/cpu.max": "max 100000"}, 8),
        (V2, {"pod/app/cpu.max": "6400000 100000"}, 8),
        ("0::/\n", {"cpu.max": "10000 100000"}, 1),
        (V1, v1_quota("cpu/pod/app", 400000) | v1_quota("cpu", -1), 4),
        (V1, v1_quota("cpu", 200000), 2),
        (V1, v1_quota("cpu/other", 200000), 8),
        (None, {}, 8),
    ],
)
def test_the_cores_are_within_the_cpu_quota(memberships, files, expected, tmp_path, monkeypatch):
    if memberships:
        (tmp_path / "self").write_text(memberships)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(cores, "_MEMBERSHIPS", tmp_path / "self")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert cores.core_count() == expected


def check(monkeypatch, architecture, flags, features):
    monkeypatch.setattr(processor, "architecture", lambda: architecture)
    monkeypatch.setattr(processor, "_cpu_flags", lambda: flags)
    processor.check_processor(TargetDescription("cpu", architecture, features, "3.14"))


@pytest.mark.parametrize(
    ("avx10", "saved_state", "missing"),
    [(1, 1 << 19, "avx10.2"), (2, 0, "ccmp, .*egpr, ndd, nf, .*zu")],
)
def test_apx_and_avx10_are_checked(monkeypatch, avx10, saved_state, missing):
    leaves = {0x24: cpuid.Registers(0, avx10, 0, 0)}
    everything = cpuid.Registers(*[2**32 - 1] * 4)
    monkeypatch.setattr(cpuid, "cpuid", lambda leaf, subleaf=0: leaves.get(leaf, everything))
    monkeypatch.setattr(cpuid, "saved_state", lambda: saved_state)
    monkeypatch.setattr(cpuid, "unlisted_features", cpuid.unlisted_features.__wrapped__)
    flags = set(processor._LINUX_FLAGS.values())
    with pytest.raises(tf2iree.Error, match=f"lacks {missing}, which"):
        check(monkeypatch, "x86_64", flags, find_cpu("diamondrapids").features)


@pytest.mark.skipif(platform.machine() != "x86_64" or platform.system() != "Linux", reason="CPUID")
def test_cpuid_agrees_with_llvm():
    host = set(find_cpu("host").features)
    assert cpuid.unlisted_features() == host & cpuid.UNLISTED_FEATURES
    vendor = cpuid.cpuid(0)
    assert b"".join(vendor[at].to_bytes(4, "little") for at in (1, 3, 2)).isalpha()
    assert cpuid.saved_state() & 0b11 == 0b11  # x87 and SSE.


def test_extensions_of_sve_count_only_with_sve(monkeypatch):
    check(monkeypatch, "aarch64", {"asimd"}, ("neon", "sve-bitperm"))
    with pytest.raises(tf2iree.Error, match="lacks cssc, sve-bitperm, which"):
        check(monkeypatch, "aarch64", {"sve"}, ("cssc", "sve", "sve-bitperm"))
