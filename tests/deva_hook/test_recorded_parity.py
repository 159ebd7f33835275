"""Our vote, merge, ids, cut and schedule against what `scripts/record_deva.py` got from DEVA."""

import tempfile
from pathlib import Path

import numpy as np
import pytest

from deva_ftio.core.label_map import LabelMap
from deva_ftio.core.tracks import Tracks
from deva_ftio.sources.deva.ids import ObjectIds
from deva_ftio.sources.deva.matching import Segments, merge, vote
from deva_ftio.sources.deva.schedule import voting_clips
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.stages.selection import deva_cut
from tests.support import CHECKOUT, read_json

pytestmark = pytest.mark.filterwarnings("ignore:.*PuLP 4:DeprecationWarning")

RECORDING = read_json(Path(__file__).with_name("upstream.json"))


def recorded(kind):
    cases = [case for name, case in RECORDING if name == kind]
    assert cases
    return cases


def frame_of(digits):
    return np.array([[int(digit, 36) for digit in digits]])


def segments_of(digits):
    return Segments(LabelMap.from_array(frame_of(digits)), int(frame_of(digits).max()))


def check_vote(case):
    pytest.importorskip("pulp", reason="needs the deva-core extra")
    from deva_ftio.sources.deva.solver import best_supported

    consensus, winners = vote(list(map(segments_of, case["frames"])), best_supported)
    assert (winners + 1).tolist() == case["winners"]
    ids = np.append(0, winners + 1)[consensus.map.to_array()]
    np.testing.assert_array_equal(ids, frame_of(case["consensus"]))


def test_the_recording_is_of_the_commit_that_the_extra_installs():
    (versions,) = recorded("made_with")
    assert f"DEVA@{versions['deva']}" in (CHECKOUT / "pyproject.toml").read_text("utf-8")


def test_the_vote_with_its_ties():
    for case in recorded("vote"):
        check_vote(case)


def test_the_vote_in_a_temporary_folder_with_a_space_in_its_name(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë Smith"
    folder.mkdir()
    for variable in ("TMPDIR", "TMP", "TEMP"):
        monkeypatch.setenv(variable, str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    check_vote(recorded("vote")[0])
    assert not list(folder.iterdir())


def test_the_merge():
    for case in recorded("merge"):
        merged = merge(segments_of(case["tracked"]), segments_of(case["detected"]))
        np.testing.assert_array_equal(merged.labels, frame_of(case["merged"]))
        assert (~merged.is_confirmed).tolist() == case["missed"]
        assert (merged.new + 1).tolist() == case["new"]


def test_the_ids():
    for case in recorded("ids"):
        ids = ObjectIds()
        assert [ids.take(one, is_long=case["is_long"]) for one in case["wanted"]] == case["given"]


def test_limit_max_id():
    for case in recorded("cut"):
        read = Tracks.from_frames(np.array(case["ids"])[frame_of(one)] for one in case["frames"])
        tracks = Tracks(read.maps, read.source_ids, "rgb" if case["is_rgb"] else "grey")
        kept = tracks.keep(deva_cut(tracks, case["limit"]))
        np.testing.assert_array_equal(kept, list(map(frame_of, case["kept"])))


def test_the_schedule():
    for case in recorded("schedule"):
        clips = voting_clips(case["length"], DevaSettings(**case["options"]))
        assert list(map(list, clips)) == case["clips"]
