"""`mutatis finetune`"""

from pathlib import Path

from mutatis.build import require_local
from mutatis.cli.options import Output, Paths, Source, Target
from mutatis.cli.training import RECIPE, SIGNIFICANT, Minutes, RecipeOptions, describe
from mutatis.errors import InputError
from mutatis.settings import Settings
from mutatis.training.budget import Budget
from mutatis.training.folder import RunFolder


def finetune(
    *,
    memory: Paths,
    model: str,
    output: Output,
    source: Source = None,
    target: Target = None,
    examples: int = 0,
    template: str | None = None,
    dev: Path | None = None,
    minutes: Minutes = None,
    lora: bool | None = None,
    recipe: RecipeOptions = RECIPE,
) -> int:
    """Tune a model on your memory, and compare it with the base model on pairs kept apart.

    Parameters
    ----------
    memory
        A TMX, PO, XLIFF, CSV, TSV or xlsx file, a folder of them, or a Moses prefix. Repeatable.
    model
        The base model, encoder-decoder or causal: a model hub name or a folder.
    output
        The tuned model's folder. The same command resumes an interrupted run in it.
    examples
        Teach the model to use up to this many of the memory's closest pairs.
    template
        paper-qe, paper-chat, labelled, instruction, chat, plain, or a file. Default: by the model.
    dev
        Development pairs, in any memory format. Default: some of the memory's, kept apart.
    lora
        Train low-rank adapters and merge them in. Default: for causal and for large models.
    """
    budget = Budget(minutes)
    if examples < 0:
        raise InputError(f"--examples must be 0 or more, not {examples}")
    require_local("finetune")
    folder = RunFolder(output, "finetune")
    from mutatis.training.finetune import tune

    settings = Settings(
        memory=memory, source=source, target=target, model=model, template=template, dev=dev
    )
    outcome, verdict = tune(settings, examples, folder, recipe, budget, lora)
    print(f"Trained on {outcome.samples:,} pairs; {describe(folder.cost)}.")
    print(f"On {verdict.pairs:,} pairs kept apart:")
    print(f"  base   BLEU {verdict.base_bleu:5.1f}  chrF {verdict.base_chrf:5.1f}")
    print(f"  tuned  BLEU {verdict.bleu:5.1f}  chrF {verdict.chrf:5.1f}  (p = {verdict.p:.3f})")
    if not verdict.improved:
        worse = verdict.bleu < verdict.base_bleu or verdict.chrf < verdict.base_chrf
        print(f"{output} is {'worse' if worse else 'no better'} than {model}: keep using {model}.")
        return 1
    doubt = "" if verdict.p < SIGNIFICANT else "On so few pairs the gain may be chance. "
    print(f"{doubt}Use it with --model {output}")
    return 0
