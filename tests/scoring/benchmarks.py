"""Small random videos in the layout of each benchmark, with results to score."""

import json

import numpy as np

from tests.support import save_frames, save_masks

FRAMES = 7


def random_masks(random, shape, ids):
    """Disks that come and go, overlap, touch the border and have holes."""
    masks = np.zeros((FRAMES, *shape), np.uint8)
    rows, columns = np.indices(shape)
    for mask in masks:
        for id_ in ids:
            if random.rand() < 0.75:
                top, left = (random.randint(-side // 3, side) for side in shape)
                radius = random.randint(2, max(shape) // 2 + 2)
                mask[np.hypot(rows - top, columns - left) < radius] = id_
        mask[random.rand(*shape) < 0.002] = 0
    return masks


def _videos(count):
    for seed in range(count):
        random = np.random.RandomState(seed)  # unlike the newer generators, it never changes
        yield f"v{seed:02}", seed, random, tuple(random.randint(8, 40 if seed % 4 else 300, 2))


def _save_frames(folder, shape, name="{:05}.jpg", count=FRAMES):
    save_frames(folder, np.zeros((count, *shape, 3), np.uint8), name)


def _renumber(folder, first, step, digits):
    for index, file in reversed(list(enumerate(sorted(folder.iterdir())))):
        file.rename(file.with_stem(f"{first + step * index:0{digits}}"))


def _late_objects(random, shape):
    """Truth whose objects enter at different times, and a result that is near it or is not."""
    truth = random_masks(random, shape, [1, 2, 5])
    truth[: random.randint(1, 5)] %= 2
    result = np.roll(truth, 1, axis=2)
    is_wrong = random.rand(FRAMES) < 0.4
    result[is_wrong] = random_masks(random, shape, [1, 2, 4])[is_wrong]
    truth[0, 0, 0] = truth[-1, -1, -1] = 7  # only on frames that do not count
    return truth, result


def davis(root, task):
    names = []
    for name, seed, random, shape in _videos(12):
        truth = random_masks(random, shape, [1, 255, 3, 4][: 2 + seed % 3])
        truth[0, -1, -1] = 1 + 2 * (seed % 2)
        highest = truth[0][truth[0] != 255].max()
        ids = [1, 3, 4, 9, 20][: seed % 6] if task == "unsupervised" else range(1, highest + 1)
        save_masks(root / "results" / name, random_masks(random, shape, ids))
        _save_frames(root / "JPEGImages/480p" / name, shape)
        for folder in ("Annotations", "Annotations_unsupervised"):
            save_masks(root / folder / "480p" / name, truth)
        names.append(name)
    (root / "ImageSets/2017").mkdir(parents=True)
    (root / "ImageSets/2017/val.txt").write_text("\n".join(names))


def mose(root):
    for name, _, random, shape in _videos(6):
        truth, result = _late_objects(random, shape)
        _save_frames(root / "train/JPEGImages" / name, shape)
        save_masks(root / "train/Annotations" / name, truth)
        save_masks(root / "results" / name, result)


def youtube_vos(root):
    """Every fifth frame is given, and the results have those between them too."""
    mose(root)
    meta = {}
    for name in sorted(folder.name for folder in (root / "results").iterdir()):
        for kind in ("train/JPEGImages", "train/Annotations", "results"):
            _renumber(root / kind / name, 10, 5, 5)
        (root / "results" / name / "00011.png").write_bytes(b"")
        frames = [f"{10 + 5 * index:05}" for index in range(FRAMES)]
        meta[name] = {"objects": {"1": {"category": "ape", "frames": frames}}}
    (root / "train/meta.json").write_text(json.dumps({"videos": meta}))


def lvos(root):
    meta = {}
    for name, seed, random, shape in _videos(4):
        truth, result = _late_objects(random, shape)
        _save_frames(root / "valid/JPEGImages" / name, shape)
        save_masks(root / "valid/Annotations" / name, truth)
        save_masks(root / "results" / name, result)
        for kind in ("valid/JPEGImages", "valid/Annotations", "results"):
            _renumber(root / kind / name, 1, 5, 8)
        spans = {1: (0, FRAMES - 1), 2: (seed, 5), 5: (2, FRAMES - 1)}
        objects = {
            id_: {"frame_range": {"start": 1 + 5 * a, "end": 1 + 5 * b, "frame_nums": b - a + 1}}
            for id_, (a, b) in spans.items()
        }
        meta[name] = {"objects": objects}
    (root / "valid/valid_meta.json").write_text(json.dumps({"videos": meta}))
    for listing in ("unseen_videos.txt", "unsupervised_videos.txt"):
        (root / "valid" / listing).write_text("v01\n")


def sav(root):
    """Objects overlap, and each is annotated on every second frame from one of its own."""
    names = []
    for name, _, random, shape in _videos(4):
        _save_frames(root / "sav_val/JPEGImages_24fps" / name, shape, count=2 * FRAMES)
        for number in range(3):
            truth = random_masks(random, shape, [1])
            truth[4, 2:5, 2:5] = 1
            result = np.roll(truth, 1, axis=1) | random_masks(random, shape, [1]) & truth[::-1]
            save_masks(root / f"results/{name}/{number:03}", result.repeat(2, axis=0))
            folder = root / f"sav_val/Annotations_6fps/{name}/{number:03}"
            _renumber(save_frames(folder, 255 * truth[number:], "{:05}.png"), 2 * number, 2, 5)
        names.append(name)
    (root / "sav_val/sav_val.txt").write_text("\n".join(names))
