"""The commands and examples in the docs, run on tiny stand-ins for the files that they name."""

import re
import runpy
import shlex
import shutil
from functools import reduce
from importlib import import_module, metadata

import pytest

from deva_ftio import __version__
from deva_ftio.io.edits_file import read_edits
from tests.support import CHECKOUT, command, make_davis, moving_box, save_masks, save_video

PAGES = {page.stem: page for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]}
PROGRAMS = {"deva-ftio": "run"} | {
    f"deva-ftio-{name}": name for name in ("score", "table", "guide", "review")
}
SMALL_SAM = "source.image_size=256 detector.size=128"
SMALL_POINT_GRID = "source.detector.image_size=256 source.detector.prompts=16"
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
    given = {"dataset": "video"} if "clip.mp4" in words else {}
    given |= dict(word.split("=", 1) for word in words if "=" in word)
    if PROGRAMS[words[0]] in ("score", "guide", "review") or NEEDS_A_CLUSTER.search(
        " ".join(words)
    ):
        return None
    default = {"demo": "demo", "video": "sam2"}.get(given.get("dataset", "demo"), "deva")
    return given.get("source", default)


def extras_of(words):
    needs = {source_of(words), PROGRAMS[words[0]]}
    if "retrack=sam2" in words or {"source=deva", "dataset=video"} <= set(words):
        needs.add("sam2")
    return needs & {"deva", "sam2", "guide", "review"}


def commands_by_page():
    """Each page's commands in order, apart from those that need other extras."""
    for name, page in PAGES.items():
        groups = {}
        for words in commands_in(page):
            groups.setdefault(tuple(sorted(extras_of(words))), []).append(words)
        for extras, commands in groups.items():
            marks = [getattr(pytest.mark, extra) for extra in extras]
            yield pytest.param(commands, marks=marks, id="-".join([name, *extras]))


@pytest.fixture
def workspace(tmp_path):
    davis = make_davis(tmp_path / "DAVIS", [f"video{number}" for number in range(6)], frames=7)
    (davis / "ImageSets/2017/val.txt").write_text("video0\nvideo1\nvideo2\nvideo3\n")
    (davis / "ImageSets/2017/train.txt").write_text("video4\nvideo5\n")
    shutil.copytree(davis / "Annotations_unsupervised", davis / "Annotations")
    for name in ("proposals", "results", "RUN"):
        shutil.copytree(davis / "proposals", tmp_path / name)
    shutil.copytree(davis / "Annotations/480p", tmp_path / "DETECTIONS")
    shutil.make_archive(tmp_path / "detections", "zip", tmp_path / "DETECTIONS")
    pictures, masks = moving_box(7)
    save_video(tmp_path / "clip.mp4", pictures)
    for name in ("masks", "truth", "drawn"):
        save_masks(tmp_path / name, masks)
    save_masks(tmp_path / "run/clip", masks)
    return tmp_path


def stand_ins(words, request):
    """Overrides in place of downloads, and of networks at their full size."""
    line, more = " ".join(words), []
    if NEEDS_A_CLUSTER.search(line) or PROGRAMS[words[0]] == "review":  # it would serve for ever
        return ["--cfg", "job"]
    if "dataset=davis" in line and "dataset.root" not in line:
        more.append("dataset.root=DAVIS")
    if source_of(words) == "sam2":
        more.append(SMALL_SAM)
    if source_of(words) == "deva":
        more.append(f"source.weights={request.getfixturevalue('random_weights')} source.size=96")
        if "dataset=video" in words:
            more.append(SMALL_POINT_GRID)
        elif "source.detections" not in line:
            more.append("source.detections=DETECTIONS")
    if "retrack=sam2" in words:
        more.append("retracking.image_size=256")
    if PROGRAMS[words[0]] == "guide":
        more.append("one_shot.size=64 training.steps=5 training.batch=8 evaluation.seeds=1")
    return " ".join(more).split()


@pytest.mark.parametrize("commands", list(commands_by_page()))
def test_commands(workspace, commands, request):
    for words in commands:
        if NEEDS_A_CLUSTER.search(" ".join(words)):
            words = [word.partition(",")[0] for word in words]  # --cfg shows one job
        command(PROGRAMS[words[0]], *words[1:], *stand_ins(words, request), cwd=workspace)


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=name, marks=[pytest.mark.sam2] * ("segment_video" in code))
        for name, page in PAGES.items()
        for code in blocks(page, "python")
    ],
)
def test_python_examples(code, capsys, workspace, monkeypatch):
    monkeypatch.chdir(workspace)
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
        r"`([a-z_.]+?)\.((?:[A-Z]\w+\.)?\w+)`",
        PAGES["method"]
        .read_text("utf-8")
        .split("## From the paper to the code")[1]
        .split("## ")[0],
    )
    assert len(names) > 12
    for module, name in names:
        assert reduce(getattr, name.split("."), import_module(f"deva_ftio.{module}"))


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`((?:\w+/)+\w+\.py)`", PAGES["architecture"].read_text("utf-8"))
    assert len(names) > 10
    assert [name for name in names if not (CHECKOUT / "deva_ftio" / name).exists()] == []


def test_the_edits_file_of_the_manual_is_read(tmp_path):
    (code,) = blocks(PAGES["start"], "yaml")
    (tmp_path / "edits.yaml").write_text(code)
    save_masks(tmp_path / "drawn", moving_box(5)[1])
    assert len(read_edits(tmp_path / "edits.yaml").edits["clip"]) == code.count("\n  - ")


def test_the_reference_of_keys_is_current_and_explains_each():
    page = runpy.run_path(CHECKOUT / "scripts/write_keys.py")["page"]()
    assert PAGES["keys"].read_text("utf-8") == page, "run python scripts/write_keys.py"
    assert re.findall(r"^\| (\S+) \|[^|]*\| (?: \||\s*\(.*)$", page, re.MULTILINE) == []


def test_the_citation_and_the_changelog_have_this_version():
    assert f"\nversion: {__version__}\n" in (CHECKOUT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {__version__}\n" in (CHECKOUT / "CHANGELOG.md").read_text("utf-8")
