import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from deva_ftio.core.edits import Add, Classify, Detach, Drop, Fix, Keep, Marks, Merge, Split
from deva_ftio.core.errors import FtioError
from deva_ftio.io.edits_file import MAX_BYTES, EditsFile, MadeFor, read_edits, write_edits
from tests.edits.scenes import P3, parsed

TEXT = """\
clip:
  - drop: p29
  - keep: p17
  - merge: [p18, p22]
  - detach: p7  # a comment
  - split: {object: p5, frame: 30}
  - add: {frame: 12, box: [400, 180, 520, 300], class: kite}
  - add: {frame: 0, points: [[410, 220.5]], exclude: [[450, 260]]}
  - fix:
      object: a1
      frame: 20
      points:
        - [300, 140]
  - classify: {object: p5, class: café}
"""
EDITS = (
    Drop("p29"),
    Keep("p17"),
    Merge(("p18", "p22")),
    Detach("p7"),
    Split("p5", 30),
    Add(Marks(12, box=(400, 180, 520, 300)), "kite"),
    Add(Marks(0, ((410, 220.5),), ((450, 260),))),
    Fix("a1", Marks(20, ((300, 140),))),
    Classify("p5", "café"),
)


def read(folder, text):
    path = folder / "edits.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_edits(path)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("  ", "\t").replace(": ", ":\t").replace("\n", "\t\n"),
        TEXT.replace(" ", "\N{NO-BREAK SPACE}"),
        TEXT.replace("p29", "P29").replace("30}", '"30"}').replace("[[450, 260]]", "[450, 260]"),
        f"---\n{TEXT}...\n",
    ],
    ids=["clean", "bom", "utf-16", "crlf", "tabs", "pasted", "loose", "markers"],
)
def test_a_file_as_people_save_it_gives_the_same_edits(tmp_path, text):
    file = read(tmp_path, text)
    assert file.edits == {"clip": EDITS}
    assert file.edits["clip"][4].where == f"{tmp_path / 'edits.yaml'}, line {6 + (text[0] == '-')}"


@pytest.mark.parametrize("word", ["2024_01", "no", "007", "1.50", "1e3", "12:30", "2024-01-05"])
def test_names_that_yaml_takes_for_values_stay_text(tmp_path, word):
    file = read(tmp_path, f"{word}:\n  - classify:\n      object: p1\n      class: {word}\n")
    assert file.edits == {word: (Classify("p1", word),)}


def test_empty_files_and_lists_of_names_are_taken(tmp_path):
    assert read(tmp_path, "# nothing yet\n").edits == {}
    assert read(tmp_path, "a:\nb:\n- drop: [p1, p2]\n").edits == {
        "a": (),
        "b": (Drop("p1"), Drop("p2")),
    }


@pytest.mark.parametrize(
    ("third_line", "message"),
    [
        ("clip:", "listed twice"),
        ("  - dorp: p1", "did you mean drop"),
        ("  - drop p1", "expected one edit"),
        ("  - {drop: p1, keep: p2}", "its own dash"),
        ("  - {drop: p1, drop: p2}", "drop is given twice"),
        ("  - drop: 3", "not an object's name"),
        ("  - drop:", "not an object's name"),
        ("  - merge: [p1, p1]", "different names"),
        ("  - merge: [p1, p2", "not YAML"),
        ("  - split: {object: p1}", "needs object and frame"),
        ("  - split: {object: p1, frame: 00012}", "leading zeros"),
        ("  - split: {object: p1, frame: -1}", "counted from 0"),
        ("  - split: {object: p1, frame: 1.5}", "counted from 0"),
        ("  - add: {frame: 1, point: [[1, 2]]}", "did you mean points"),
        ("  - add: {frame: 1, points: [[1, 2, 3]]}", "pairs of x and y"),
        ("  - add: {frame: 1, points: [[1, nan]]}", "pairs of x and y"),
        ("  - add: {frame: 1, box: [50, 50, 20, 20]}", "not a width and a height"),
        ("  - add: {frame: 1, exclude: [[1, 2]]}", "shows no object"),
        ("  - fix: {object: p1, frame: 1}", "nothing shows the object"),
        ("  - add: {frame: 1, mask: lost.png}", "no file .*lost.png"),
        ("  - add: {frame: 1, mask: a.png, box: [0, 0, 1, 1]}", "without points or a box"),
        ("  - &itself {drop: *itself}", "nested too deeply"),
        ("  - !!python/object/apply:print [hello]", "expected one edit"),
    ],
)
def test_a_malformed_edit_is_refused_with_its_line(tmp_path, third_line, message):
    with pytest.raises(FtioError, match=f"edits.yaml, line 3: .*{message}"):
        read(tmp_path, f"clip:\n  - drop: p9\n{third_line}\n  - drop: p8\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- drop: p1", "no video is named"),
        ("clip:\n  drop: p1", "expected a list"),
        (TEXT.encode("cp1252"), "save it as UTF-8"),
        ("#" * (MAX_BYTES + 1), "past the limit"),
        (f"```yaml\n{TEXT}```", "delete Markdown's lines"),
        (TEXT.replace("  - drop", "\t\t- drop"), "mix of tabs and spaces"),
        ("made_for: {clip: 12}", "damaged"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_list_of_edits_is_refused(tmp_path, text, message):
    with pytest.raises(FtioError, match=message):
        read(tmp_path, text)


TRICKY = ["made_for", "007", "no", "null", "~", "a: b", "- x", "#1", "a\tb", "a\nb", "a\xa0b", "*x"]


@given(st.sampled_from(TRICKY) | st.text(min_size=1, max_size=8).filter(str.strip))
def test_what_is_written_is_read_back_whatever_the_names(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    edits = (*EDITS, Classify("p1", " ".join(name.split())), Classify("p2", None))
    file = EditsFile().with_video(name, edits, MadeFor("0123", "1e10"))
    write_edits(path, file)
    assert read_edits(path) == file
    assert name in yaml.safe_load(path.read_bytes())


def test_a_drawing_is_found_beside_the_file_and_travels_with_it(tmp_path):
    (tmp_path / "drawn").mkdir()
    Image.fromarray(P3[0]).save(tmp_path / "drawn/4.png")
    file = read(tmp_path, "clip:\n  - add: {frame: 4, mask: drawn/4.png}")
    assert file.edits["clip"] == tuple(parsed({"add": {"frame": 4, "mask": P3[0]}}))

    write_edits(tmp_path / "edits.yaml", file)
    assert "mask: drawn/4.png" in (tmp_path / "edits.yaml").read_text()
    write_edits(tmp_path / "elsewhere/edits.yaml", file)
    (tmp_path / "drawn/4.png").unlink()
    assert read_edits(tmp_path / "elsewhere/edits.yaml") == file


def test_an_empty_drawing_serves_a_fix_but_no_add(tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "empty.png")
    (fix,) = read(tmp_path, "clip: [fix: {object: p1, frame: 4, mask: empty.png}]").edits["clip"]
    assert not fix.marks.drawing.mask.labels.any()
    with pytest.raises(FtioError, match="shows no object"):
        read(tmp_path, "clip: [add: {frame: 4, mask: empty.png}]")


def test_a_drawing_of_two_objects_is_refused(tmp_path):
    Image.fromarray(np.uint8([[0, 1, 2]]).repeat(9, 0).repeat(9, 1)).save(tmp_path / "two.png")
    with pytest.raises(FtioError, match=r"line 1: .*two\.png holds 2 objects"):
        read(tmp_path, "clip: [add: {frame: 4, mask: two.png}]")
