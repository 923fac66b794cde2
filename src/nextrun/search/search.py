"""A search for one point after another, which keeps what it has seen between them."""

import numpy as np

from nextrun import tuning
from nextrun.arrays import Floats, Ints, Score
from nextrun.models import squared_distances, squares
from nextrun.search.local_search import local_search
from nextrun.search.regions import other_than
from nextrun.space.region import Region

MOST_LISTED = 1_000_000
RESCORED = 128


class Search:
    """The pool holds allowed points, with scores that may be out of date."""

    def __init__(self, region: Region, pool: Floats, listed: bool) -> None:
        self.region, self.pool, self.listed = region, pool, listed
        self._scores = np.full(len(pool), np.inf)
        self._left = pool[:0]

    @classmethod
    def start(cls, region: Region, seeds: Floats, rng: np.random.Generator, breadth: float = 1) -> "Search":
        """`seeds` are promising points, the best first. The pool is empty if nothing is allowed."""
        small = region.size <= tuning.LISTED_POINTS and region.directions is None
        if small or region.space.spec.candidates is not None:
            return cls(region, rng.permutation(region.listed()), listed=True)  # ties fall by chance
        for effort in (breadth, 20):
            pool = [
                region.sample(int(tuning.RANDOM_POINTS * effort), rng),
                region.near(seeds, 0 * seeds, rng),
            ]
            if len(seeds):
                count = int(tuning.NEAR_POINTS * effort)
                parents = seeds[(len(seeds) * rng.random(count) ** 2).astype(int)]
                pool.append(region.near(parents, region.moves(0.3 * 0.03 ** rng.random(count), rng), rng))
            if sum(map(len, pool)) >= 10:
                return cls(region, np.concatenate(pool), listed=False)
        if region.size <= MOST_LISTED:
            return cls(region, region.listed(), listed=True)
        return cls(region, np.concatenate(pool), listed=False)

    def leave(self, points: Floats, region: Region) -> None:
        """Go on without some points, in a region that may have smaller sides."""
        self.region, self._left = region, np.concatenate([self._left, points])
        inside = other_than(region.space, points)(self.pool) & region.in_box(self.pool)
        self.pool, self._scores = self.pool[inside], self._scores[inside]

    def ranked(self) -> Floats:
        return self.pool[np.argsort(-self._scores, kind="stable")]

    def best(self, score: Score, rng: np.random.Generator, lazy: bool = False, effort: float = 1) -> Floats:
        """The best point, as one row. `lazy` says that scores have only fallen since the last call."""
        fresh = self._rescore(score, lazy, effort, rng)
        points, scores = self.pool[fresh], self._scores[fresh]
        if not self.listed and effort > 0:
            points, scores = local_search(score, self._remaining(), points, scores, rng, effort)
            self.pool, self._scores = (
                np.concatenate([self.pool, points]),
                np.concatenate([self._scores, scores]),
            )
        if len(self.pool) > 2 * tuning.POOL:
            self._thin(rng)
        return points[[scores.argmax()]]

    def several(
        self, score: Score, rng: np.random.Generator, lazy: bool, effort: float, count: int, placed: Floats
    ) -> Floats:
        """Up to `count` of the best points that one search sees, each clear of those before it.

        The clearance follows the best one's distance from the runs placed so far.
        """
        seen: list[tuple[Floats, Floats]] = []

        def noted(points: Floats) -> Floats:
            seen.append((points, score(points)))
            return seen[-1][1]

        self.best(noted, rng, lazy, effort)
        points, scores = map(np.concatenate, zip(*seen, strict=True))
        points, features = points[np.argsort(-scores, kind="stable")], self.region.space.features
        x, chosen = features(points), [0]
        clearance = tuning.CLEARANCE**2 * squared_distances(x[:1], features(placed)).min(initial=x.shape[1])
        clear = np.ones(len(x), dtype=bool)
        while len(chosen) < count:
            clear &= squares(x - x[chosen[-1]]) > clearance
            if not clear.any():
                break
            chosen.append(int(clear.argmax()))
        return points[chosen]

    def _remaining(self) -> Region:
        return (
            self.region.passing(other_than(self.region.space, self._left)) if len(self._left) else self.region
        )

    def _rescore(self, score: Score, lazy: bool, effort: float, rng: np.random.Generator) -> Ints:
        """Scores the most promising points until no stale score is higher, and says which they were."""
        order, done, size = np.argsort(-self._scores, kind="stable"), 0, RESCORED
        if (new := np.isposinf(self._scores).any()) or not lazy:
            half = max(RESCORED, int(tuning.POOL * effort / 2))
            if not new and len(order) > 2 * half:
                order = np.concatenate([order[:half], rng.choice(order[half:], half, replace=False)])
            for block in np.array_split(order, 1 + len(order) // tuning.POOL):
                self._scores[block] = score(self.pool[block])
            return order
        while done == 0 or (
            done < len(order) and self._scores[order[done]] > self._scores[order[:done]].max()
        ):
            block = order[done : done + size]
            self._scores[block] = score(self.pool[block])
            done, size = done + len(block), 2 * size
        return order[:done]

    def _thin(self, rng: np.random.Generator) -> None:
        """Keeps the best of a large pool, and some others for the runs that must differ from them."""
        order = np.argsort(-self._scores, kind="stable")
        kept = np.concatenate(
            [
                order[: tuning.POOL // 2],
                rng.choice(order[tuning.POOL // 2 :], tuning.POOL // 2, replace=False),
            ]
        )
        self.pool, self._scores = self.pool[kept], self._scores[kept]
