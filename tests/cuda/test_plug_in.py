"""The CUDA plug-in as it is built and shipped, and which steps leave the card."""

import re
import shutil

import pytest

from tests.sdk.tools import attempt, run
from tools.binding.sdk import BUILD, ROOT, SDK

TOPROPE = SDK / "bin/toprope"
PLUG_IN = SDK / "lib64/libtoprope_cuda.so"
STAND_IN = {"LD_LIBRARY_PATH": str(BUILD / "tests/cuda/stand_in"), "TOPROPE_DEVICE": "cuda"}
needs_plug_in = pytest.mark.skipif(not PLUG_IN.exists(), reason="built without nvcc")

# What a transformer is trained and run with.
ON_CARD = """
    Add Mul Cast InplaceCopy Cumsum IndexSelect Gather Scatter RotaryPositionEmbedding Softmax
    LogSoftmax LayerNorm RmsNorm AddRmsNorm ReduceSum Mean ArgMax Sort Topk Matmul Addmm Gelu
    Silu WeightQuantBatchMatmulV2 FusedInferAttentionScoreV2 FlashAttentionScore
    FlashAttentionScoreGrad SoftmaxBackward LayerNormBackward RmsNormGrad EmbeddingDenseBackward
    NLLLossBackward Arange InplaceNormal DropoutGenMaskV2 DropoutDoMask
"""
USUAL_REASONS = r"\w+ step: (complex arithmetic|an integer product)"


def test_without_the_plug_in_nothing_runs_and_the_error_says_why(tmp_path):
    sdk = tmp_path / "sdk"
    shutil.copytree(SDK, sdk, symlinks=True, ignore=shutil.ignore_patterns(PLUG_IN.name, "include"))
    done = attempt(sdk / "bin/toprope", "call", "aclnnAdd", "[1]", "[2]", TOPROPE_DEVICE="cuda")
    assert (done.returncode, done.stdout) == (2, "")
    assert "libtoprope_cuda.so did not load" in done.stderr


@needs_plug_in
def test_without_a_card_nothing_runs_and_the_error_says_why():
    hidden = {"TOPROPE_DEVICE": "cuda", "CUDA_VISIBLE_DEVICES": "-1"}
    done = attempt(TOPROPE, "call", "aclnnAdd", "[1]", "[2]", **hidden)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search("NVIDIA driver and card failed with cudaError(NoDevice|Insuff)", done.stderr)


@needs_plug_in
def test_the_plug_in_exports_one_name_and_nothing_links_it():
    assert run("nm", "--dynamic", "--defined-only", "--just-symbols", PLUG_IN).split() == [
        "tr_cuda_backend"
    ]
    assert not re.search(r"NEEDED.*cu(da|blas)", run("readelf", "-d", SDK / "lib64/libtoprope.so"))


@needs_plug_in
@pytest.mark.parametrize(
    "source", sorted(path.stem for path in (ROOT / "src/backend/cuda/kernels").glob("*.cu"))
)
def test_no_kernel_spills_registers(source):
    report = (BUILD / f"cuda/{source}.txt").read_text()
    pattern = r"properties for (\S+)\n\s*(\d+) bytes stack frame, (\d+) bytes spill stores"
    functions = [found for found in re.findall(pattern, report) if "3cub" not in found[0]]
    assert len(functions) >= report.count("Compiling entry") - report.count("function '_ZN3cub") > 0
    # A rare f64 formula is a function, and saves registers around its own calls.
    if source == "map_f64":
        functions = [found for found in functions if "call_formula" not in found[0]]
    assert [name for name, _, spilled in functions if int(spilled)] == []
    # Nor does one keep an array in memory. The general maps call sin and cos, which have one.
    if not re.fullmatch("map_f(32|64)", source):
        assert [name for name, stack, _ in functions if int(stack)] == []


def test_what_transformers_need_stays_on_the_card():
    lines = run(TOPROPE, "ops", "--cuda", *(f"aclnn{name}" for name in ON_CARD.split()))
    for line in lines.splitlines():
        assert re.fullmatch(rf"\w+ +(card|mixed  {USUAL_REASONS}(; {USUAL_REASONS})*)", line)


def test_the_listing_names_the_step_that_needs_the_host():
    assert run(TOPROPE, "ops", "--cuda", "aclnnTriangularSolve").split()[1] in ("host", "mixed")
    assert "solve step: it has no kernel" in run(TOPROPE, "ops", "--cuda", "aclnnTriangularSolve")


@needs_plug_in
def test_a_round_trip_is_logged(tmp_path):
    run(BUILD / "tests/cuda/cuda_runtime", **STAND_IN, HOME=tmp_path, ASCEND_GLOBAL_LOG_LEVEL="2")
    log = "".join(path.read_text() for path in tmp_path.rglob("*.log"))
    assert re.findall(r"the (\w+) step of (\w+) makes a round trip to the host: (.*)", log) == [
        ("map", "aclnnMul", "a tensor is not aligned to the size of its elements"),
        ("running", "aclnnCumprod", "it has no kernel"),
    ]
    # Of the two captured models, only the one with a round trip is not a CUDA graph.
    assert log.count("replayed call by call") == 1


@needs_plug_in
@pytest.mark.parametrize(
    "cases", sorted((ROOT / "tests/cuda/cases").iterdir()), ids=lambda path: path.stem
)
def test_the_cases_for_kernels_reach_them(cases):
    """Or a kernel could be left out, and the CPU would pass its cases for it."""
    done = attempt(
        TOPROPE, "test", cases, "--timeout", "300", **STAND_IN, STAND_IN_FORBIDS_ROUND_TRIPS="1"
    )
    assert done.returncode == (cases.stem == "round_trips"), done.stdout + done.stderr
