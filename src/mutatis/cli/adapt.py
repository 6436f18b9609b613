"""`mutatis adapt`."""

from mutatis.cli.options import DEFAULTS, Options, Output
from mutatis.cli.training import SIGNIFICANT, describe
from mutatis.errors import InputError
from mutatis.training.adapt import adapt as run_adapt
from mutatis.training.budget import Budget
from mutatis.training.folder import RunFolder


def adapt(
    *, output: Output, minutes: float = 10, pairs: int | None = None, options: Options = DEFAULTS
) -> int:
    """Train the quality estimator for your memory and model, and calibrate its score.

    Parameters
    ----------
    output
        The folder to write. Give it to translate as --estimator.
    minutes
        Time for the whole command.
    pairs
        The most pairs to translate. Default: 500 through a server, otherwise 5,000.
    """
    budget = Budget(minutes)
    if not options.memory:
        raise InputError("adapt learns from a memory: give --memory")
    folder = RunFolder(output, "adapt")
    gain = run_adapt(options, folder, budget, pairs or (500 if options.api_base else 5000))
    print(f"Learned from {gain.trained_pairs:,} pairs; {describe(folder.cost)}.")
    print(f"On {gain.pairs:,} pairs kept apart:")
    print(f"  general  BLEU {gain.base_bleu:5.1f}  chrF {gain.base_chrf:5.1f}")
    print(f"  adapted  BLEU {gain.bleu:5.1f}  chrF {gain.chrf:5.1f}  (p = {gain.p:.3f})")
    if gain.pearson is not None:
        print(f"  The score's correlation with sentence BLEU is {gain.pearson:.2f}.")
    if not gain.kept:
        print("That is no gain, so translations are chosen as before; only the score is adapted.")
    elif gain.p >= SIGNIFICANT:
        print("On so few pairs the gain may be chance.")
    print(f"Use it with --estimator {output}")
    return 0
