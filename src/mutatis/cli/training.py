"""What the two training commands share."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from mutatis.evaluation.energy import Cost
from mutatis.training.recipe import Recipe

SIGNIFICANT = 0.05
Minutes = Annotated[
    float | None,
    Parameter(help="Time for the whole command. The learning rate's schedule is fitted to it."),
]


@Parameter(name="*", group="Training")
@dataclass(frozen=True, kw_only=True)
class RecipeOptions(Recipe):
    """`Recipe` as the command line spells it."""


RECIPE = RecipeOptions()


def describe(cost: Cost) -> str:
    time = f"{cost.seconds / 60:.1f} minutes"
    if cost.kwh is None or cost.co2_kg is None:
        return time
    energy = f"{cost.kwh * 1000:.2f} Wh" + (" (estimated)" if cost.estimated else "")
    return f"{time}, {energy}, {cost.co2_kg * 1000:.2f} g CO2 (estimated)"
