"""Which of the objects a video is about."""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from deva_ftio.networks.sam2.bounds import grown, intersects
from deva_ftio.sources.sam2.observations import LEAST_SPEED
from deva_ftio.sources.sam2.reduction import LEAST_MATCHES, Candidate
from deva_ftio.sources.sam2.survey import SURE_SCORE

_MOVER_SHARE = 0.2  # of the most salient object's saliency
STILL_SHARE = 0.45  # the same for an object that is still while another moves
_MOVING = 0.4  # of the most salient object's speed
_PEER_PROMINENCE = 0.4
_LIKELY = 0.25  # a confidence
_STANDS_OUT = 1.25  # times the speed of its surroundings
_REACH = 0.5  # of the subject's width and height
_MOSTLY = 0.7
_CROWD = 4  # so many still objects of one class are a background


class Role(Enum):
    UNTRUSTED = "untrusted"
    BYSTANDER = "bystander"
    STILL_SUBJECT = "still subject"
    MOVING_SUBJECT = "moving subject"

    @property
    def is_subject(self) -> bool:
        return self in (Role.STILL_SUBJECT, Role.MOVING_SUBJECT)


def roles_of(candidates: Sequence[Candidate], key_count: int) -> dict[Candidate, Role]:
    roles = {one: Role.BYSTANDER if one.is_trusted else Role.UNTRUSTED for one in candidates}
    for one in subjects_among(candidates, key_count):
        is_moving = one.mean("speed") >= LEAST_SPEED
        roles[one] = Role.MOVING_SUBJECT if is_moving else Role.STILL_SUBJECT
    return roles


def saliency_of(candidate: Candidate, key_count: int) -> float:
    return candidate.mean("saliency") * float(np.sqrt(len(candidate.observations) / key_count))


def subjects_among(candidates: Sequence[Candidate], key_count: int) -> list[Candidate]:
    """The salient objects, their still peers, and what they carry."""
    saliency = {one: saliency_of(one, key_count) for one in candidates}
    best_trusted = max((saliency[one] for one in candidates if one.is_trusted), default=0)
    saliency = {
        one: value
        for one, value in saliency.items()
        if one.is_trusted or (value > best_trusted and _is_likely_mover(one))
    }
    if not saliency:
        return []
    leader = max(saliency, key=saliency.__getitem__)
    movers = [one for one in saliency if _moves(one, leader)]
    subjects = [
        one
        for one, value in saliency.items()
        if value >= (_MOVER_SHARE if one in movers else STILL_SHARE) * saliency[leader]
    ]
    still = [one for one in saliency if one not in movers]
    peers = [one for one in still if _is_peer(one, still, subjects, leader)]
    subjects += peers
    classes = {one.class_id for one in subjects}
    gear = [one for one in candidates if one.class_id not in classes and _may_be_gear(one)]
    subjects += [one for one in gear if any(_stays_with(one, other) for other in subjects)]
    return [one for one in candidates if (one.carrier or one) in subjects]


def _moves(candidate: Candidate, leader: Candidate) -> bool:
    is_fast = candidate.mean("speed") >= _MOVING * leader.mean("speed")
    return is_fast and _outruns_surroundings(candidate)


def _outruns_surroundings(candidate: Candidate, times: float = 1) -> bool:
    """What moves no faster than its surroundings only seems to, by parallax."""
    return candidate.mean("speed") >= max(times * candidate.mean("surrounding_speed"), LEAST_SPEED)


def _is_likely_mover(candidate: Candidate) -> bool:
    """Clear motion makes up for a detector that is unsure, as it is of things that it never met."""
    return candidate.confidence >= _LIKELY and _outruns_surroundings(candidate, _STANDS_OUT)


def _is_peer(
    candidate: Candidate, still: list[Candidate], subjects: list[Candidate], leader: Candidate
) -> bool:
    """Whether it is like a subject in class and size, and is not one of a crowd."""
    least = _PEER_PROMINENCE * leader.mean("prominence")
    alike = [one for one in still if one.class_id == candidate.class_id]
    return (
        any(one.class_id == candidate.class_id for one in subjects)
        and candidate.mean("prominence") >= least
        and sum(one.mean("prominence") >= least / 2 for one in alike) < _CROWD
    )


def _may_be_gear(candidate: Candidate) -> bool:
    """A racket or a board is thin and often hidden, so less is asked of it than of a subject."""
    is_sure = candidate.tracklet.score >= SURE_SCORE and len(candidate.matches) >= LEAST_MATCHES
    return (is_sure or candidate.is_trusted) and _is_likely_mover(candidate)


def _stays_with(candidate: Candidate, subject: Candidate) -> bool:
    """Whether it is smaller than the subject, and mostly within its reach."""
    if candidate.area > subject.area:
        return False
    touching = 0
    for frame in candidate.observations.keys() & subject.observations.keys():
        own, other = (one.observations[frame].segment.box for one in (candidate, subject))
        touching += bool(own and other and intersects(own, grown(other, 0, _REACH)))
    return touching >= _MOSTLY * len(candidate.observations)
