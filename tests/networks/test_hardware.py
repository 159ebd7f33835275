import pytest

from deva_ftio.core.errors import FtioError
from deva_ftio.networks.hardware import Hardware, memory_errors

torch = pytest.importorskip("torch")


@pytest.mark.parametrize(
    ("device", "is_recent", "formats"),
    [
        ("cuda", True, ("bfloat16", "float16")),
        ("cuda", False, ("float32", "float16")),
        ("cpu", True, ("bfloat16", "float32")),
        ("cpu", False, ("float32", "float32")),
        ("mps", True, ("float32", "float32")),
    ],
)
def test_sixteen_bits_are_used_only_where_native_and_allowed(
    device, is_recent, formats, monkeypatch
):
    monkeypatch.setattr(Hardware, "torch_device", lambda self: torch.device(self.device))
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (7 + is_recent, 5))
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: is_recent)
    mixed = Hardware(device, mixed_precision=True)
    assert (mixed.number_format(), mixed.number_format("float16")) == formats
    assert Hardware(device).dtype() == torch.float32


@pytest.mark.parametrize("device", ["cuda:99", "mps"])
def test_an_absent_gpu_is_named(device, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(FtioError, match=f"device={device}, but"):
        Hardware(device).torch_device()


@pytest.mark.parametrize(
    ("raised", "seen"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"), MemoryError),
        (RuntimeError("MPS backend out of memory (MPS allocated: 8.1 GB)"), MemoryError),
        (RuntimeError("shapes cannot be multiplied"), RuntimeError),
    ],
)
def test_only_running_out_of_memory_becomes_a_memory_error(raised, seen):
    with pytest.raises(seen), memory_errors():
        raise raised
