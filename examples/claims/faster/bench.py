"""Times two ways of removing duplicates from a list."""

from functools import partial
from timeit import repeat


def old(items):
    kept = []
    for item in items:
        if item not in kept:
            kept.append(item)
    return kept


def new(items):
    return list(dict.fromkeys(items))


for size, calls in ((2, 5000), (1000, 5)):
    items = list(range(size))
    before, after = (min(repeat(partial(dedupe, items), number=calls, repeat=3)) for dedupe in (old, new))
    same = old(items * 2) == new(items * 2)
    print(f"{size} items: new runs at {before / after:.1f} times the speed of old; same result: {same}")
