"""The edits file: YAML that lists each video's corrections in order.

It is read as YAML's tree of text, not as values, for YAML would turn a video named `2024_01`,
`007` or `no` into a number or a truth value, and would keep only the last of two equal keys.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path

import yaml
from PIL import Image
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from deva_ftio.core.edits import Add, Drawing, Edit, Fix, located
from deva_ftio.core.errors import FtioError
from deva_ftio.io.edit_forms import parse_edit, parse_edits, plain
from deva_ftio.io.files import atomically, write_atomically

__all__ = ["EditsFile", "MadeFor", "parse_edit", "plain", "read_edits", "write_edits"]

MAX_BYTES = 1_000_000
DRAWN = "drawn"  # the folder beside the file that new drawings go to

_MADE_FOR = "made_for"
_NULL = "tag:yaml.org,2002:null"
_EXAMPLE = "write a video's name with a colon, and under it edits such as `- drop: p3`."


@dataclass(frozen=True)
class MadeFor:
    """Digests of the proposals whose names a video's edits use."""

    masks: str  # of their pixels
    source: str  # of the source's input and settings, which are known before it tracks


@dataclass(frozen=True)
class EditsFile:
    edits: Mapping[str, tuple[Edit, ...]] = field(default_factory=dict)  # by video
    made_for: Mapping[str, MadeFor] = field(default_factory=dict)  # by video
    path: Path | None = field(default=None, compare=False)
    places: Mapping[str, str] = field(default_factory=dict, compare=False)  # of videos' names

    @property
    def files(self) -> tuple[Path, ...]:
        """The file itself and its drawings."""
        edits = (edit for video in self.edits.values() for edit in video)
        drawings = (edit.marks.drawing for edit in edits if isinstance(edit, Add | Fix))
        files = (self.path, *(drawing.file for drawing in drawings if drawing))
        return tuple(dict.fromkeys(file for file in files if file))

    def place_of(self, video: str) -> str:
        return self.places.get(video, "The edits")

    def with_video(self, name: str, edits: Sequence[Edit], made_for: MadeFor) -> "EditsFile":
        """The file with `edits` in place of that video's."""
        all_edits = {**self.edits, name: tuple(edits)}
        all_made_for = {**self.made_for, name: made_for}
        if not edits:
            del all_edits[name], all_made_for[name]
        return replace(self, edits=all_edits, made_for=all_made_for)


def read_edits(path: Path) -> EditsFile:
    reader = _Reader(path)
    edits: dict[str, tuple[Edit, ...]] = {}
    made_for: dict[str, MadeFor] = {}
    places: dict[str, str] = {}
    for key, value in reader.sections():
        if key.value == _MADE_FOR and isinstance(value, MappingNode):
            made_for.update(reader.made_for(value))
        elif key.value in edits:
            raise FtioError(
                f"{reader.place(key)}: {key.value} is listed twice; put its edits in one list."
            )
        else:
            edits[key.value], places[key.value] = reader.edits(value), reader.place(key)
    return EditsFile(edits, made_for, path, places)


def write_edits(path: Path, file: EditsFile) -> None:
    """Drawings that do not lie under the file's folder are written there first."""
    lines = []
    for video, edits in file.edits.items():
        lines.append(f"{_inline(video)}:")
        for edit in edits:
            ((kind, value),) = plain(edit, lambda drawing: _stored(drawing, path.parent)).items()
            lines.append(f"  - {kind}: {_inline(value)}")
    if file.made_for:
        lines += ["# The proposals that the names above refer to.", f"{_MADE_FOR}:"]
        for video, digests in file.made_for.items():
            lines.append(f"  {_inline(video)}: {_inline(asdict(digests))}")
    write_atomically(path, "".join(f"{line}\n" for line in lines).encode())


def _inline(value: object) -> str:
    """YAML on one line, quoted where it must be."""
    needs_escapes = isinstance(value, str) and not value.isprintable()
    text = yaml.safe_dump(
        [value],
        default_flow_style=True,
        default_style='"' if needs_escapes else None,
        sort_keys=False,
        allow_unicode=not needs_escapes,
        width=math.inf,
    )
    return text.strip()[1:-1]


def _stored(drawing: Drawing, folder: Path) -> str:
    if drawing.file and drawing.file.resolve().is_relative_to(folder.resolve()):
        return drawing.file.resolve().relative_to(folder.resolve()).as_posix()
    name = f"{DRAWN}/{drawing.digest[:16]}.png"
    if not (folder / name).exists():
        with atomically(folder / name) as partial:
            Image.fromarray(drawing.mask.to_array() * 255).save(partial, "PNG")
    return name


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._values_read = count()

    def place(self, node: Node) -> str:
        return f"{self._path}, line {node.start_mark.line + 1}"

    def sections(self) -> Iterator[tuple[Node, Node]]:
        root = _compose(self._path)
        if root is None or root.tag == _NULL:
            return
        if not isinstance(root, MappingNode):
            raise FtioError(f"{self.place(root)}: no video is named; {_EXAMPLE}")
        for key, value in root.value:
            if not isinstance(key, ScalarNode):
                raise FtioError(f"{self.place(key)}: this is not a video's name; put it in quotes.")
            yield key, value

    def edits(self, node: Node) -> tuple[Edit, ...]:
        if node.tag == _NULL:
            return ()
        if not isinstance(node, SequenceNode):
            raise FtioError(f"{self.place(node)}: expected a list of edits; {_EXAMPLE}")
        return tuple(
            edit
            for item in node.value
            for edit in parse_edits(self._plain(item), self._path.parent, self.place(item))
        )

    def made_for(self, node: MappingNode) -> Iterator[tuple[str, MadeFor]]:
        for key, value in node.value:
            match self._plain(value):
                case {"masks": str(masks), "source": str(source)}:
                    yield str(key.value), MadeFor(masks, source)
                case _:
                    raise FtioError(f"{self.place(key)}: this {_MADE_FOR} is damaged; delete it.")

    def _plain(self, node: Node) -> object:
        with located(self.place(node)):
            return self._value(node, depth=4)  # an edit, its keys, its points, a point

    def _value(self, node: Node, depth: int) -> object:
        """Lists, dictionaries, text and None."""
        # YAML's aliases can make a short file stand for endlessly many values.
        if next(self._values_read) > MAX_BYTES:
            raise FtioError(f"the file is past the limit of {MAX_BYTES:,} values; split it.")
        if isinstance(node, ScalarNode):
            return None if node.tag == _NULL else node.value
        if not depth:
            raise FtioError("this is nested too deeply for an edit; check its brackets.")
        if isinstance(node, SequenceNode):
            return [self._value(item, depth - 1) for item in node.value]
        fields: dict[str, object] = {}
        for key, value in node.value:
            if (name := str(self._value(key, 0))) in fields:
                raise FtioError(f"{name} is given twice; give it once, or begin another edit.")
            fields[name] = self._value(value, depth - 1)
        return fields


def _compose(path: Path) -> Node | None:
    if not path.is_file():
        raise FtioError(f"There is no edits file {path}; check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise FtioError(f"{path} is past the limit of {MAX_BYTES:,} bytes of edits; split it.")
    try:
        text = yaml.reader.Reader(path.read_bytes()).prefix(MAX_BYTES + 1).rstrip("\0")
    except yaml.reader.ReaderError:
        raise FtioError(f"{path} is not text in UTF-8; save it as UTF-8.") from None
    try:
        # Editors indent with tabs and web pages with no-break spaces, and YAML takes neither.
        return yaml.compose(text.expandtabs(2).replace("\xa0", " "), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise FtioError(f"{path}, {_explained(error, text)}") from None
    except RecursionError:
        raise FtioError(f"{path} is nested too deeply for edits; check its brackets.") from None


def _explained(error: yaml.MarkedYAMLError, text: str) -> str:
    # An unclosed bracket or quote is noticed lines after it was opened.
    is_unclosed = any(word in (error.context or "") for word in ("flow", "quoted"))
    mark = error.context_mark if is_unclosed else error.problem_mark
    remedy = "check its indentation, colons and brackets"
    if "```" in text:
        remedy = "delete Markdown's lines of ```"
    elif "\t" in text and not is_unclosed:
        remedy = "indent with spaces, not with a mix of tabs and spaces"
    return f"line {mark.line + 1 if mark else 1}: this is not YAML ({error.problem}); {remedy}."
