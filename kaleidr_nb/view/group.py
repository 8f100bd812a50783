"""Keeps one group of layers equal to some marks, in few messages.

A layer never changes while it is on the map: it is kept, or replaced.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import ipyleaflet

from ..render.looks import MAX_MARKERS, as_drawn
from ..render.marks import Dot, Mark, Picture, Pin, Ring, Stroke
from .leaflet import keep_on
from .pieces import Folder, Marker, Shape, cloud_for, layer_for, marker_for, style_key

_SHAPES_PER_CLOUD = 1000  # so that one changed dot does not send them all again
_CLOUDS_PER_FOLDER = 16  # so that the list of layers stays short in a long conversation

_Single = Pin | Stroke | Ring | Picture
_Cloud = tuple[list[Shape], ipyleaflet.Layer]


class Group:
    """It is on the map only while it has something to show, or is about to."""

    def __init__(self, on: ipyleaflet.Map, name: str, owner: str) -> None:
        self._map = on
        self._name = name
        self._owner = owner
        self._folder: Folder | None = None
        self._open: set[ipyleaflet.Layer] = set()
        self._messages = 0
        self._reset()

    def _reset(self, meridian: float = 0) -> None:
        self._marks: Sequence[Mark] | None = None
        self._meridian = meridian
        self._layers: tuple[ipyleaflet.Layer, ...] = ()
        self._singles: list[tuple[_Single, ipyleaflet.Layer]] = []
        self._clouds: list[_Cloud] = []
        self._bundles: dict[tuple[ipyleaflet.Layer, ...], ipyleaflet.Layer] = {}
        self._spare: list[Marker] = []

    def draw(self, marks: Sequence[Mark], meridian: float = 0, expects_more: bool = False) -> int:
        """Returns about how many messages that took."""
        self._messages = 0
        if meridian != self._meridian:
            self._reset(meridian)
        is_changed = marks is not self._marks
        if is_changed:
            self._arrange(as_drawn(marks))
        self._show(expects_more)
        if is_changed:
            self._close_all_but({*self._layers, *chain(*self._bundles), *self._spare})
        self._marks = marks
        return self._messages

    def close(self) -> None:
        """Take everything off the map. The next draw makes it anew."""
        self._reset()
        self._show(expects_more=False)
        self._close_all_but(set())

    def _arrange(self, marks: Sequence[Mark]) -> None:
        singles: list[_Single] = [
            mark
            for mark in marks
            if not isinstance(mark, Dot) and (not isinstance(mark, Stroke) or len(mark.line) > 1)
        ]
        shapes: list[Shape] = [mark for mark in marks if isinstance(mark, Dot)]
        if len(lines := [mark for mark in singles if isinstance(mark, Stroke | Ring)]) > MAX_MARKERS:
            shapes, singles = [*lines, *shapes], [one for one in singles if isinstance(one, Pin | Picture)]
        self._clouds = list(self._clouds_of(shapes))
        self._singles = self._singles_of(singles)
        pins = [layer for mark, layer in self._singles if isinstance(mark, Pin)]
        others = [layer for mark, layer in self._singles if not isinstance(mark, Pin)]
        self._layers = (*others, *self._bundled([layer for _, layer in self._clouds]), *pins)

    def _singles_of(self, marks: list[_Single]) -> list[tuple[_Single, ipyleaflet.Layer]]:
        old, singles = defaultdict(list), []
        for pair in self._singles:
            old[_key(pair[0])].append(pair)
        for mark in marks:
            twins = old[_key(mark)]
            index = next((index for index, (other, _) in enumerate(twins) if other == mark), None)
            singles.append((mark, self._layer_for(mark)) if index is None else twins.pop(index))
        self._spare += [layer for _, layer in chain(*old.values()) if isinstance(layer, Marker)]
        return singles

    def _layer_for(self, mark: _Single) -> ipyleaflet.Layer:
        if not isinstance(mark, Pin):
            return self._made(layer_for(mark, self._owner, self._meridian))
        spare = self._spare.pop(0) if self._spare else None
        return self._made(marker_for(mark, self._owner, self._meridian, spare))

    def _clouds_of(self, shapes: list[Shape]) -> Iterator[_Cloud]:
        """The clouds whose shapes are all still wanted, and new ones for the other shapes."""
        left, doubtful = dict(zip(map(id, shapes), shapes, strict=True)), []
        for cloud in self._clouds:
            if all(map(left.__contains__, map(id, cloud[0]))):
                yield cloud
                for key in map(id, cloud[0]):
                    left.pop(key, None)
            else:
                doubtful.append(cloud)
        alike = defaultdict(list)
        for shape in left.values():
            alike[style_key(shape)].append(shape)
        for old, layer in doubtful:  # while an answer streams, its marks are made again, equal and in order
            if (run := alike[style_key(old[0])])[: len(old)] == old:
                yield run[: len(old)], layer
                del run[: len(old)]
        for run in alike.values():
            for start in range(0, len(run), _SHAPES_PER_CLOUD):
                part = run[start : start + _SHAPES_PER_CLOUD]
                yield part, self._made(cloud_for(part, self._owner, self._meridian))

    def _bundled(self, clouds: list[ipyleaflet.Layer]) -> list[ipyleaflet.Layer]:
        wanted = set(clouds)
        self._bundles = {run: folder for run, folder in self._bundles.items() if wanted.issuperset(run)}
        bundled = set(chain(*self._bundles))
        loose = [cloud for cloud in clouds if cloud not in bundled]
        while len(loose) > _CLOUDS_PER_FOLDER:
            run, loose = tuple(loose[:_CLOUDS_PER_FOLDER]), loose[_CLOUDS_PER_FOLDER:]
            self._bundles[run] = self._made(Folder(layers=run))
        return [*self._bundles.values(), *loose]

    def _made(self, layer: ipyleaflet.Layer) -> ipyleaflet.Layer:
        self._open.add(layer)
        self._messages += 1
        return layer

    def _show(self, expects_more: bool) -> None:
        if self._folder and not self._layers and not expects_more:
            keep_on(self._map, "layers", self._folder, is_wanted=False)
            self._folder.close()
            self._folder = None
        elif self._folder and self._folder.layers != self._layers:
            self._folder.layers = self._layers
            self._messages += 1
        elif self._layers and not self._folder:
            self._folder = Folder(layers=self._layers, name=self._name, owner=self._owner)
            self._messages += 4  # with taking it off again
        if self._folder:
            keep_on(self._map, "layers", self._folder)  # again, if the user has reset the map's layers

    def _close_all_but(self, wanted: set[ipyleaflet.Layer]) -> None:
        for layer in self._open - wanted:
            layer.close()
            self._open.remove(layer)
            self._messages += 1


def _key(mark: _Single) -> object:
    return type(mark), tuple(mark.line[0] if isinstance(mark, Stroke) else mark.point)
