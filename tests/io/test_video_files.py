"""Every frame of a video file, in order, as a player shows it."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from deva_ftio import FtioError
from deva_ftio.core.digests import digest_of, digest_of_files
from deva_ftio.io.sampling import Sampling
from deva_ftio.io.video_files import decoder, packets
from deva_ftio.io.video_files.frames import FileFrames
from tests.clips import SHAPE, difference, extracted, ffmpeg, numbered, numbers_of
from tests.support import save_video, textured

CODECS = {
    "a.mp4": "libx264", "a.mkv": "libx264", "a.webm": "libvpx", "a.avi": "mpeg4", "b.avi": "mjpeg",
    "a.flv": "libx264", "a.ts": "libx264", "a.mpg": "mpeg2video", "a.wmv": "wmv2", "a.gif": "gif",
}  # fmt: skip


def encode(path, pictures, codec=None, first_stamp=0, pixel_format=None, **options):
    codec = codec or CODECS[path.name]
    usual = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, {"g": "10"} | options)
        context = stream.codec_context
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt = pixel_format or usual
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format=pixel_format or "rgb24")
            frame.pts = first_stamp + index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def has_plain_digest(frames):
    """Whether the key is that of the file's bytes, the size and the frames used, and no more."""
    return frames.digest == digest_of(
        digest_of_files([frames.file]), frames.shape, 0, 1, len(frames)
    )


@pytest.mark.parametrize("name", CODECS)
def test_whole_files_are_read_and_broken_ones_refused(tmp_path, name):
    path = encode(tmp_path / name, numbered(60))
    frames = FileFrames(path)
    assert numbers_of(frames) == list(range(60))
    assert has_plain_digest(frames)
    whole = path.read_bytes()
    cut, hole = len(whole) * 6 // 10 | 1, len(whole) // 8
    broken = [whole[:cut], whole[:cut] + bytes(hole) + whole[cut + hole :]]
    for content in broken[: 1 if name in ("a.wmv", "a.mpg") else 2]:
        path.write_bytes(content)
        with pytest.raises(FtioError, match=f"{name} cannot be read"):
            list(FileFrames(path))


def damaged_in_frame_20(path, damage):
    listed = packets.list_packets(encode(path, numbered(30), bf="0", sc_threshold="0"))
    with path.open("r+b") as file:
        file.seek(listed.offsets[20] + listed.sizes[20] // 4)
        file.write(damage)
    return path


def test_damage_that_the_decoder_conceals(tmp_path):
    path = damaged_in_frame_20(tmp_path / "a.mp4", b"\0\0\1\x0c")  # ends the picture's data
    assert numbers_of(FileFrames(path, Sampling(end=0.4))) == list(range(10))
    with pytest.raises(FtioError, match="damaged at frame 20"):
        list(FileFrames(path))


def test_damage_that_only_a_checksum_shows(tmp_path):
    with pytest.raises(FtioError, match="it is damaged"):
        len(FileFrames(damaged_in_frame_20(tmp_path / "a.mkv", b"ab")))


@pytest.mark.parametrize(("name", "header"), [("a.ts", 0), ("b.avi", 8)])
def test_whole_frames_that_are_lost_are_noticed_without_decoding(tmp_path, name, header):
    path = encode(tmp_path / name, numbered(30), bf="0", sc_threshold="0")
    content = bytearray(path.read_bytes())
    first, stop = packets.list_packets(path).offsets[[13, 16]] - header
    content[first:stop] = bytes(int(stop - first))
    path.write_bytes(content)
    with pytest.raises(FtioError, match="damaged"):
        len(FileFrames(path))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.gif"])
def test_bytes_after_the_end_are_no_damage(tmp_path, name):
    path = encode(tmp_path / name, numbered(12))
    path.write_bytes(path.read_bytes() + bytes(100))
    assert numbers_of(FileFrames(path)) == list(range(12))


@pytest.mark.ffmpeg
@pytest.mark.parametrize("muxer", ["matroska", "avi", "flv", "ogg"])
def test_live_recordings_whose_sound_outlasts_the_picture(tmp_path, muxer):
    source, path = encode(tmp_path / "a.mp4", numbered(12)), tmp_path / "live"
    whole = ffmpeg("-i", source, "-f", "lavfi", "-i", "sine=d=2", "-f", muxer, "-")
    path.write_bytes(whole)
    assert numbers_of(FileFrames(path)) == list(range(12))
    path.write_bytes(whole[: len(whole) // 3])
    with pytest.raises(FtioError, match="cannot be read"):
        list(FileFrames(path))


@pytest.mark.ffmpeg
@pytest.mark.parametrize(
    ("stamps", "is_new_order"),
    [((500, 50), True), ((50, 50), False), ((50, 5000), False), ((9000, 80, 50), True)],
)
@pytest.mark.parametrize("name", ["a.ts", "a.mpg"])
def test_files_joined_end_to_end(tmp_path, name, stamps, is_new_order):
    path, count = tmp_path / name, 20 * len(stamps)
    parts = [
        encode(path, numbered(20, 20 * part), first_stamp=stamp, bf="2").read_bytes()
        for part, stamp in enumerate(stamps)
    ]
    path.write_bytes(b"".join(parts))
    frames = FileFrames(path)
    assert numbers_of(frames) == numbers_of(extracted(path)) == list(range(count))
    ticks, tick, _ = frames.timing
    assert [one * tick for one in ticks] == [Fraction(index, 25) for index in range(count)]
    for index in (35, 19, 22):
        assert numbers_of([FileFrames(path)[index]]) == [index]
    if name == "a.ts":
        assert has_plain_digest(frames) != is_new_order


@pytest.mark.ffmpeg
def test_a_recording_that_begins_between_key_frames(tmp_path):
    path = encode(tmp_path / "a.ts", numbered(60), sc_threshold="0")
    path.write_bytes(path.read_bytes()[188 * 20 :])
    numbers = numbers_of(FileFrames(path))
    assert numbers == numbers_of(extracted(path)) == list(range(numbers[0], 60))
    assert numbers[0] > 0


@pytest.mark.ffmpeg
@pytest.mark.parametrize(
    ("a", "b", "c", "d"),
    [(-1, 0, 0, 1), (1, 0, 0, -1), (0, 1, 1, 0), (0, -1, -1, 0), (0, 1, -1, 0), (-1, 0, 0, -1)],
)
def test_turned_and_mirrored_tags(tmp_path, a, b, c, d):
    def matrix(*entries):
        return struct.pack(">9i", *(one << 16 for one in entries), 0, 0, 0, 1 << 30)

    path = save_video(tmp_path / "a.mp4", [textured(SHAPE, 0)])
    head, _, tail = path.read_bytes().rpartition(matrix(1, 0, 0, 0, 1))
    path.write_bytes(head + matrix(a, b, 0, c, d) + tail)
    frames = FileFrames(path)
    assert frames.shape == (SHAPE[::-1] if b else SHAPE)
    assert np.array_equal(list(frames), extracted(path, frames.shape))
    assert has_plain_digest(frames) == (a * d - b * c > 0)


@pytest.mark.ffmpeg
@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_looks_like_the_scene_it_was_made_from(tmp_path, transfer):
    colours = np.uint8([[[190, 40, 40], [40, 170, 60], [50, 60, 190], [120, 120, 120]]])
    picture = colours.repeat(48, axis=0).repeat(16, axis=1)
    Image.fromarray(picture).save(tmp_path / "a.png")
    to_hdr = f"zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    tags = "-color_trc", transfer, "-color_primaries", "bt2020", "-colorspace", "bt2020nc"
    path = tmp_path / "a.mp4"
    ffmpeg("-i", tmp_path / "a.png", "-vf", f"{to_hdr},format=yuv420p10le", *tags, path)
    frames = FileFrames(path)
    assert difference(extracted(path)[0], picture) > 20
    assert difference(frames[0], picture) < 8
    assert not has_plain_digest(frames)


def test_a_thermal_cameras_16_bit_video(tmp_path):
    values = 7000 + numbered(5)[..., 0].astype(np.uint16)
    frames = FileFrames(encode(tmp_path / "a.mkv", values, "ffv1", pixel_format="gray16le"))
    assert np.array_equal(np.array(list(frames))[..., 0], values - 7000)
    assert not has_plain_digest(frames)


@pytest.mark.ffmpeg
def test_a_smaller_stream_stored_first_is_not_the_video(tmp_path):
    source, path = encode(tmp_path / "a.mp4", numbered(5)), tmp_path / "b.mkv"
    streams = "-map", "0", "-map", "0", "-s:0", "32x24", "-disposition:0", "0"
    ffmpeg("-i", source, *streams, path)
    assert numbers_of(FileFrames(path)) == numbers_of(extracted(path)) == list(range(5))


@pytest.mark.parametrize("name", ["a.flv", "a.mpg", "a.wmv", "a.gif"])
def test_reading_backwards_does_not_start_over_again_and_again(tmp_path, monkeypatch, name):
    path, passed, packets_near = encode(tmp_path / name, numbered(160)), [], packets._packets_near

    def counted(*arguments):
        for number, packet in packets_near(*arguments):
            passed.append(number)
            yield number, packet

    monkeypatch.setattr(packets, "_packets_near", counted)
    monkeypatch.setattr(decoder, "_RECENT_FRAMES", 12)
    monkeypatch.setattr(decoder, "_LONG_STRETCH", 30)
    frames, order = FileFrames(path), list(range(159, 80, -1))
    assert numbers_of(frames[index] for index in order) == order
    assert passed.count(20) <= 3  # to index the file, and twice if it has only one key frame


def test_reading_forwards_again_writes_no_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(decoder, "_RECENT_FRAMES", 20)
    monkeypatch.setattr(decoder, "_LONG_STRETCH", 5)
    monkeypatch.delattr(decoder.tempfile, "TemporaryFile")
    frames = FileFrames(encode(tmp_path / "a.gif", numbered(50)))
    assert numbers_of(frames) == numbers_of(frames) == list(range(50))


def test_frames_stay_right_when_the_temporary_file_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(decoder, "_RECENT_FRAMES", 2)
    monkeypatch.setattr(decoder, "_LONG_STRETCH", 5)
    monkeypatch.setattr(decoder, "_SPILL_BYTES", numbered(7).nbytes)
    frames = FileFrames(encode(tmp_path / "a.gif", numbered(30)))
    order = np.random.default_rng(0).integers(0, 30, 60).tolist()
    assert numbers_of(frames[index] for index in order) == order


@pytest.mark.parametrize(
    ("text", "seconds"), [("01:30", 90), ("1:02:03.5", 3723.5), ("90:00", 5400), ("0:7.25", 7.25)]
)
def test_times_as_a_player_writes_them(text, seconds):
    assert Sampling(start=text, end=text) == Sampling(start=seconds, end=seconds)


@pytest.mark.parametrize("text", ["1:75", "1:60:00", "1:2:3:4", "-0:30", "1.5:00", "soon", ""])
def test_what_is_no_time(text):
    with pytest.raises(FtioError, match="such as 01:30"):
        Sampling(end=text)
