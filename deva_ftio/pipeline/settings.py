"""All that `deva-ftio` takes. `docs/keys.md` explains each."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from deva_ftio.io.datasets.settings import DatasetSettings, Demo
from deva_ftio.networks.detector.settings import DetectorSettings
from deva_ftio.networks.sam2.settings import RetrackSettings
from deva_ftio.outputs.exports.writer import ExportName, Exports
from deva_ftio.pipeline.machine import MachineSettings
from deva_ftio.sources.demo import DemoSettings
from deva_ftio.sources.deva.settings import DevaSettings
from deva_ftio.sources.masks import MasksSettings
from deva_ftio.sources.none import NoneSettings
from deva_ftio.sources.sam2.settings import Sam2Settings
from deva_ftio.stages.consistency.settings import ConsistencySettings
from deva_ftio.stages.linking.settings import LinkingSettings
from deva_ftio.stages.methods import Method, MethodSettings
from deva_ftio.stages.selection import SelectionSettings, for_video

SourceSettings = DemoSettings | MasksSettings | DevaSettings | Sam2Settings | NoneSettings


class RunSettings(MachineSettings, frozen=True):
    dataset: DatasetSettings = Demo()
    source: SourceSettings = DemoSettings()

    classify: bool = False  # name the classes of any source's tracks, as source=sam2 always does
    detector: DetectorSettings = DetectorSettings()

    method: Method = MethodSettings().method  # how objects are chosen and repaired
    selection: SelectionSettings = SelectionSettings()
    consistency: ConsistencySettings = ConsistencySettings()
    linking: LinkingSettings = LinkingSettings()
    retrack: Literal["none", "sam2"] = "none"  # track the best objects again after the method
    retracking: RetrackSettings = RetrackSettings()
    edits: Path | None = None  # a YAML file of corrections, applied last; it tracks as retracking.*

    score: bool = True  # wherever there is truth
    compare: tuple[Method, ...] = ()  # other methods to score on the same proposals
    report: bool = True  # write report.html
    overlay: bool = False  # write an mp4 of each video with its masks painted on
    # formats to write under exports/: any of coco, yolo, mot, cvat, trajectories, cutout
    export: tuple[ExportName, ...] = ()
    youtube_vis: bool = False  # write the tracks in YouTube-VIS's JSON
    save_proposals: bool = False  # write the unlimited proposals, for source=masks

    ray: Annotated[str, Meta(min_length=1)] | None = None  # the address of a Ray cluster

    @property
    def classifies(self) -> bool:
        """Whether the detector names the proposals after their source has given them."""
        is_wanted = self.classify or bool(self.selection.classes)
        return is_wanted and not isinstance(self.source, Sam2Settings | NoneSettings)

    @property
    def has_steps_beyond_the_method(self) -> bool:
        return self.classifies or self.retrack != "none" or self.edits is not None

    @property
    def runs_a_network(self) -> bool:
        return (
            isinstance(self.source, DevaSettings | Sam2Settings) or self.has_steps_beyond_the_method
        )

    @property
    def exports(self) -> Exports:
        return Exports(self.export, self.youtube_vis)

    def method_settings(self, video: str) -> MethodSettings:
        rule = for_video(self.selection, video)
        return MethodSettings(self.method, rule, self.consistency, self.linking)
