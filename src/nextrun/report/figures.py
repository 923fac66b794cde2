"""A campaign's figures, by name or by method."""

from collections.abc import Collection
from typing import Any

from plotly import graph_objects
from plotly.io.json import to_json_plotly

from nextrun.analysis.ranking import Ranking
from nextrun.analysis.summary import Comparisons, compared
from nextrun.errors import NextrunError, did_you_mean
from nextrun.report.figure_catalogue import KINDS, Entry, Option
from nextrun.report.scene import Scene
from nextrun.report.style import CONFIG, Chart
from nextrun.space.space import Fixed
from nextrun.surrogates import Surrogates
from nextrun.wording import listed

Figure = Any  # a plotly.graph_objects.Figure; Plotly ships no types
Name = str | None  # of a parameter or an outcome; None takes the one that matters most


class Figures:
    """Each method returns a Plotly figure, which a notebook shows as it is."""

    def __init__(
        self,
        surrogates: Surrogates,
        fixed: Fixed = None,
        comparisons: Comparisons = None,
        row: int | None = None,
    ) -> None:
        self.scene = Scene(Ranking(surrogates, fixed), compared(surrogates, fixed, comparisons), row)

    def __repr__(self) -> str:
        return (
            "\n".join(
                f".{entry.name}({', '.join(option.name for option in entry.options)})  {entry.title}"
                for entry in self.catalogue()
            )
            or "No figures yet: there are no runs."
        )

    def catalogue(self, among: Collection[str] = KINDS) -> list[Entry]:
        """The figures that can be drawn now."""
        return [
            Entry(name, kind.title, kind.caption, kind.section, tuple(kind.options(self.scene)))
            for name, kind in KINDS.items()
            if name in among and all(need.met(self.scene) for need in kind.needs)
        ]

    def json(self, name: str, /, **options: Name) -> str:
        """For `Plotly.newPlot` in a page. It is safe inside a script element."""
        chart = self._chart(name, options) | {"config": CONFIG}
        chart["layout"]["dragmode"] = False  # a swipe scrolls the page; the figure's own buttons zoom
        return str(to_json_plotly(chart, engine="json"))

    def window(self, x: Name = None, y: Name = None) -> Figure:
        """The operating window and its set-point, over the probability of meeting the limits."""
        return self._figure("window", x=x, y=y)

    def curves(self, outcome: Name = None, run: int | None = None) -> Figure:
        """The measured curves, the wanted one, and the prediction for a run: by default, the best."""
        return self._figure("curves", outcome=outcome, shown=None if run is None else str(run))

    def front(self) -> Figure:
        """The Pareto front among all runs; parallel coordinates beyond three objectives."""
        return self._figure("front")

    def front_settings(self) -> Figure:
        """The best runs in the space of the parameters."""
        return self._figure("front_settings")

    def progress(self) -> Figure:
        """The best feasible value, or the hypervolume, after each run."""
        return self._figure("progress")

    def runs(self, x: Name = None, y: Name = None, colour: str = "state") -> Figure:
        """The runs over any two parameters or outcomes, coloured by "state" or by "batch"."""
        return self._figure("runs", x=x, y=y, colour=colour)

    def limits(self, outcome: Name = None) -> Figure:
        """A limited outcome, run by run."""
        return self._figure("limits", outcome=outcome)

    def shifts(self, outcome: Name = None) -> Figure:
        """How an outcome's readings have shifted or drifted, where they have."""
        return self._figure("shifts", outcome=outcome)

    def batch_spread(self) -> Figure:
        """How far apart the runs of each batch lie."""
        return self._figure("batch_spread")

    def effects(self, outcome: Name = None) -> Figure:
        """The largest effects, with their 90% intervals."""
        return self._figure("effects", outcome=outcome)

    def main_effects(self, outcome: Name = None) -> Figure:
        """The outcome along each parameter, averaged over the others, side by side."""
        return self._figure("main_effects", outcome=outcome)

    def interaction(self, outcome: Name = None, x: Name = None, y: Name = None) -> Figure:
        """The outcome along x, with a line for each end or level of y."""
        return self._figure("interaction", outcome=outcome, x=x, y=y)

    def importance(self) -> Figure:
        """Which parameters matter to each outcome."""
        return self._figure("importance")

    def explained_variance(self) -> Figure:
        """The principal components that `search = "pca"` works in."""
        return self._figure("explained_variance")

    def slice(self, outcome: Name = None, parameter: Name = None) -> Figure:
        """The prediction along one parameter, with its 90% band, EI and IECI."""
        return self._figure("slice", outcome=outcome, parameter=parameter)

    def prediction(self, outcome: Name = None, x: Name = None, y: Name = None) -> Figure:
        """A map of the predicted outcome."""
        return self._figure("prediction", outcome=outcome, x=x, y=y)

    def uncertainty(self, outcome: Name = None, x: Name = None, y: Name = None) -> Figure:
        """A map of the prediction's standard deviation."""
        return self._figure("uncertainty", outcome=outcome, x=x, y=y)

    def feasibility(self, x: Name = None, y: Name = None) -> Figure:
        """A map of the probability of a feasible run, with contours at 0.5, 0.9 and 0.99."""
        return self._figure("feasibility", x=x, y=y)

    def safe_set(self, x: Name = None, y: Name = None) -> Figure:
        """A map of the settings that safe mode may suggest."""
        return self._figure("safe_set", x=x, y=y)

    def acquisition(self, x: Name = None, y: Name = None) -> Figure:
        """A map of the score by which the next run is chosen."""
        return self._figure("acquisition", x=x, y=y)

    def head_starts(self, outcome: Name = None) -> Figure:
        """How far each related source, cheap level, guess and formula agrees with this campaign."""
        return self._figure("head_starts", outcome=outcome)

    def leave_one_out(self, outcome: Name = None) -> Figure:
        """Each measurement against its prediction from all the other runs."""
        return self._figure("leave_one_out", outcome=outcome)

    def _figure(self, name: str, **options: Name) -> Figure:
        return graph_objects.Figure(self._chart(name, options)).update_layout(template="none")

    def _chart(self, name: str, given: dict[str, Name]) -> Chart:
        if name not in KINDS:
            raise NextrunError(f"There is no figure '{name}'.{did_you_mean(name, KINDS)}")
        kind = KINDS[name]
        if missing := [need.text for need in kind.needs if not need.met(self.scene)]:
            raise NextrunError(f"The figure '{name}' needs {listed(missing)}.")
        return kind.draw(self.scene, **_chosen(name, kind.options(self.scene), given))


def _chosen(figure: str, options: list[Option], given: dict[str, Name]) -> dict[str, str]:
    """What was given, checked, and defaults for the rest."""
    outcome = str(given.get("outcome"))
    defaults = {option.name: option.by_outcome.get(outcome, option.default) for option in options}
    choices = {option.name: option.choices for option in options}
    chosen = {name: value for name, value in given.items() if value is not None}
    for name, value in chosen.items():
        if name not in choices:
            raise NextrunError(f"The figure '{figure}' has no option '{name}'.{did_you_mean(name, choices)}")
        if value not in choices[name]:
            raise NextrunError(
                f"The figure '{figure}' cannot take '{value}' as {name}. "
                f"Its choices are {listed(choices[name], 12)}.{did_you_mean(str(value), choices[name])}"
            )
    for one, other in (("x", "y"), ("y", "x")):
        if one in chosen and chosen[one] == chosen.get(other):
            raise NextrunError(
                f"The figure '{figure}' needs two different axes, but both are '{chosen[one]}'."
            )
        if one in chosen and chosen[one] == defaults[other]:
            defaults[other] = defaults[one]
    return defaults | chosen
