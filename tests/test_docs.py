"""The commands and examples in the docs, run on tiny stand-ins for the files that they name."""

import re
import shlex
import shutil
from functools import reduce
from importlib import import_module, metadata

import pytest

from tests.support import CHECKOUT, command, make_davis, moving_box, save_masks, save_video

PAGES = {page.stem: page for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]}
PROGRAMS = {"deva-ftio": "run"} | {
    f"deva-ftio-{name}": name for name in ("score", "table", "guide")
}
SMALL_SAM = "{0}.image_size=256 {0}.prompts=16"
NEEDS_A_CLUSTER = re.compile(r"slurm|address=auto|ray=auto")  # test_sweeps runs local ones


def blocks(page, language):
    found = re.findall(
        r"^ *```(\w*)\n(.*?)^ *```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    return [code for named, code in found if named == language]


def commands_in(page):
    lines = (line for code in blocks(page, "") for line in code.splitlines())
    words = (
        shlex.split(line.replace("python eval_ftio.py", "deva-ftio"), comments=True)
        for line in lines
    )
    return [line for line in words if line and line[0] in PROGRAMS]


def source_of(words):
    given = dict(word.split("=", 1) for word in words if "=" in word)
    if PROGRAMS[words[0]] in ("score", "guide") or NEEDS_A_CLUSTER.search(" ".join(words)):
        return None
    default = {"demo": "demo", "video": "sam2"}.get(given.get("dataset", "demo"), "deva")
    return given.get("source", default)


def extras_of(words):
    needs = {source_of(words), PROGRAMS[words[0]]}
    if "retrack=sam2" in words or {"source=deva", "dataset=video"} <= set(words):
        needs.add("sam2")
    return needs & {"deva", "sam2", "guide"}


def sessions():
    """Each page's commands in order, apart from those that need other extras."""
    for name, page in PAGES.items():
        groups = {}
        for words in commands_in(page):
            # A later command may read what DEVA left.
            extras = {"deva"} if "source.path=tracked/proposals" in words else extras_of(words)
            groups.setdefault(tuple(sorted(extras)), []).append(words)
        for extras, commands in groups.items():
            marks = [getattr(pytest.mark, extra) for extra in extras]
            yield pytest.param(commands, marks=marks, id="-".join([name, *extras]))


@pytest.fixture
def workspace(tmp_path):
    davis = make_davis(tmp_path / "DAVIS", [f"video{number}" for number in range(6)], frames=7)
    (davis / "ImageSets/2017/val.txt").write_text("video0\nvideo1\nvideo2\nvideo3\n")
    (davis / "ImageSets/2017/train.txt").write_text("video4\nvideo5\n")
    shutil.copytree(davis / "Annotations_unsupervised", davis / "Annotations")
    for name in ("proposals", "RUN"):
        shutil.copytree(davis / "proposals", tmp_path / name)
    shutil.copytree(davis / "Annotations/480p", tmp_path / "DETECTIONS")
    shutil.make_archive(tmp_path / "detections", "zip", tmp_path / "DETECTIONS")
    pictures, masks = moving_box(7)
    save_video(tmp_path / "clip.mp4", pictures)
    for name in ("masks", "truth", "run", "drawn"):
        save_masks(tmp_path / name, masks)
    return tmp_path


def stand_ins(words, request):
    """Overrides in place of downloads, and of networks at their full size."""
    line, more = " ".join(words), []
    if NEEDS_A_CLUSTER.search(line):
        return ["--cfg", "job"]
    if "dataset=davis" in line and "dataset.root" not in line:
        more.append("dataset.root=DAVIS")
    if source_of(words) == "sam2":
        more.append(SMALL_SAM.format("source"))
    if source_of(words) == "deva":
        more.append(f"source.weights={request.getfixturevalue('random_weights')} source.size=96")
        if "dataset=video" in words:
            more.append(SMALL_SAM.format("source.detector"))
        elif "source.detections" not in line:
            more.append("source.detections=DETECTIONS")
    if "retrack=sam2" in words:
        more.append("retracking.image_size=256")
    if PROGRAMS[words[0]] == "guide":
        more.append("one_shot.size=64 training.steps=5 training.batch=8 evaluation.seeds=1")
    return " ".join(more).split()


@pytest.mark.parametrize("commands", sessions())
def test_commands(workspace, commands, request):
    for words in commands:
        if "results=results" in words:
            shutil.copytree(workspace / "proposals", workspace / "results")
        if NEEDS_A_CLUSTER.search(" ".join(words)):
            words = [word.partition(",")[0] for word in words]  # --cfg shows one job
        command(PROGRAMS[words[0]], *words[1:], *stand_ins(words, request), cwd=workspace)


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=name, marks=[pytest.mark.guide] * ("rank_frames" in code))
        for name, page in PAGES.items()
        for code in blocks(page, "python")
    ],
)
def test_python_examples(code, capsys):
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_scripts_and_extras_exist(page):
    text = page.read_text("utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]
    assert all((CHECKOUT / script).exists() for script in re.findall(r"scripts/\w+\.py", text))
    extras = {one for named in re.findall(r'"\.\[(.*?)\]"', text) for one in named.split(",")}
    assert extras <= set(metadata.metadata("deva-ftio").get_all("Provides-Extra"))


def test_the_functions_behind_the_equations_exist():
    names = re.findall(
        r"`([a-z_.]+?)\.((?:[A-Z]\w+\.)?\w+)`", PAGES["method"].read_text("utf-8").split("## ")[1]
    )
    assert len(names) > 12
    for module, name in names:
        assert reduce(getattr, name.split("."), import_module(f"deva_ftio.{module}"))
