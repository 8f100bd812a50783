import gc

import pytest

from benchmarks.inputs import route_stream
from kaleidr_nb import check
from kaleidr_nb.bulk import in_bulk


@pytest.mark.parametrize("was_enabled", [True, False])
def test_the_collector_is_left_as_it_was(sandbox, m, was_enabled):
    sandbox.scripts["q"] = route_stream(10_000)
    (gc.enable if was_enabled else gc.disable)()
    try:
        answer = m.ask("q")
        assert check(answer).ok and answer.to_geojson()["features"]
        with pytest.raises(KeyboardInterrupt), in_bulk():
            raise KeyboardInterrupt
        assert gc.isenabled() is was_enabled
    finally:
        gc.enable()
