"""The features of a video's frames, encoded when first needed and kept while there is room."""

from collections import OrderedDict
from functools import lru_cache

from deva_ftio.core.pictures import Pictures
from deva_ftio.networks.sam2.bounds import bounds_of, slices_of
from deva_ftio.networks.sam2.model import Features, Model
from deva_ftio.networks.sam2.views import View

_CAPACITY = 400 * 2**20  # bytes: 200 frames at 512 pixels in bfloat16
_PICTURES = 4


class FeatureStore:
    def __init__(self, model: Model, pictures: Pictures, side: int) -> None:
        self.model, self._side = model, side
        self.picture = lru_cache(_PICTURES)(pictures.__getitem__)
        height, width, _ = self.picture(0).shape
        self.shape = height, width
        self._features: OrderedDict[View, Features] = OrderedDict()
        self._nbytes = 0

    def whole(self, frame: int) -> View:
        return View(frame, bounds_of(self.shape), (self._side, self._side))

    def __getitem__(self, view: View) -> Features:
        if view in self._features:
            self._features.move_to_end(view)
            return self._features[view]
        features = self.model.encode(self.picture(view.frame)[slices_of(view.crop)], view.size)
        self._features[view] = features
        self._nbytes += features.nbytes
        while self._nbytes > _CAPACITY:
            self._nbytes -= self._features.popitem(last=False)[1].nbytes
        return features
