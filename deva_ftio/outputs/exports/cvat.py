"""CVAT for video 1.1 (docs.cvat.ai, "XML annotation format"): a track of masks for each object."""

from collections.abc import Iterator

from deva_ftio.outputs.exports.parts import Part, TrackedVideo, with_parent
from deva_ftio.outputs.exports.run_lengths import Instance, instance_of

# XML cannot hold most control characters at all, and keeps line breaks only as references.
_ESCAPES = dict.fromkeys([*range(32), 0xFFFE, 0xFFFF], "\ufffd")
_ESCAPES |= {ord(character): f"&#{ord(character)};" for character in '&<>"\n\r\t'}


def path_of(video: str) -> str:
    return f"exports/cvat/{video}.xml"


def write_part(video: TrackedVideo, part: Part) -> None:
    with with_parent(part.finished_files / path_of(video.name)).open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n')
        file.write(_meta(video))
        for label, name in video.header.classes.items():
            text = name.translate(_ESCAPES)
            file.write(f'  <track id="{label}" label="{text}" source="auto">\n')
            file.writelines(_masks(video, label))
            file.write("  </track>\n")
        file.write("</annotations>\n")


def _meta(video: TrackedVideo) -> str:
    used, (height, width) = video.frames.input_indices, video.tracks.shape
    labels = "".join(
        f"        <label><name>{name.translate(_ESCAPES)}</name>"
        "<type>any</type><attributes/></label>\n"
        for name in sorted(set(video.header.classes.values()))
    )
    return f"""\
  <version>1.1</version>
  <meta>
    <task>
      <name>{video.name.translate(_ESCAPES)}</name>
      <size>{len(used)}</size>
      <mode>interpolation</mode>
      <overlap>0</overlap>
      <start_frame>{used[0]}</start_frame>
      <stop_frame>{used[-1]}</stop_frame>
      <frame_filter>{f"step={used.step}" if used.step > 1 else ""}</frame_filter>
      <labels>
{labels}      </labels>
      <original_size><width>{width}</width><height>{height}</height></original_size>
    </task>
  </meta>
"""


def _masks(video: TrackedVideo, label: int) -> Iterator[str]:
    """CVAT shows a shape until the next key frame, so an absence begins with one marked outside."""
    previous = None
    for frame, runs in zip(video.frames.input_indices, video.tracks.maps, strict=True):
        instance = instance_of(runs, label)
        if shown := instance or previous:
            yield _mask(frame, shown, is_outside=instance is None)
        previous = instance


def _mask(frame: int, instance: Instance, *, is_outside: bool) -> str:
    left, top, width, height = instance.box
    counts = str(instance.row_counts().tolist())[1:-1]
    return (
        f'    <mask frame="{frame}" keyframe="1" outside="{is_outside:d}" occluded="0" '
        f'rle="{counts}" left="{left}" top="{top}" width="{width}" height="{height}" '
        'z_order="0"/>\n'
    )
