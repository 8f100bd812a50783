import gc
import time
from statistics import median

COLUMNS = ("Work", "Beside", "Ours", "Theirs", "Ratio", "Target", "Met")


def ms(seconds):
    return f"{seconds * 1000:,.{0 if seconds >= 0.01 else 2}f} ms"


def kb(size):
    return f"{size / 1000:,.0f} kB"


def better(work, beside, ours, theirs, target=None, unit=ms):
    ratio = theirs / ours
    verdict = (f"{target}×", "yes" if ratio >= target else "NO") if target else ("", "")
    return work, beside, unit(ours), unit(theirs), f"{ratio:.1f}× less", *verdict


def within(work, beside, ours, theirs, target=None, unit=ms):
    ratio = ours / theirs
    verdict = (f"≤ {target}×", "yes" if ratio <= target else "NO") if target else ("", "")
    return work, beside, unit(ours), unit(theirs), f"{ratio:.2f}× as much", *verdict


def seconds(work):
    gc.collect()
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def side_by_side(*measures, rounds=7):
    """The median of each, taken in turns so that drift in the machine hits all alike."""
    return [
        median(column)
        for column in zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True)
    ]
