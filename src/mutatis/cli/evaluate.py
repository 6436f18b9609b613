"""`mutatis evaluate`"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from mutatis.cli.options import Json
from mutatis.errors import InputError, ModelError
from mutatis.evaluation import comet as comet_program
from mutatis.evaluation.comparison import Scored, p_values
from mutatis.evaluation.metrics import corpus_scores
from mutatis.evaluation.significance import RESAMPLES, length_test
from mutatis.evaluation.table import METRICS, NO_NUMBER, Table, format_p, format_score
from mutatis.evaluation.tokenizers import Tokenizer
from mutatis.formats.text import read_lines

TESTS = {
    "bleu_bootstrap_p": "p BLEU",
    "chrf_bootstrap_p": "p chrF",
    "bleu_t_test_p": "t-test BLEU",
    "chrf_t_test_p": "t-test chrF",
    "comet_t_test_p": "t-test COMET",
    "length_ks": "KS",
    "length_ks_p": "p KS",
}


def evaluate(
    hypotheses: Annotated[list[Path], Parameter(allow_leading_hyphen=False, negative=())],
    /,
    *,
    references: Annotated[Path, Parameter(name=["--references", "-r"])],
    sources: Path | None = None,
    language: Annotated[str | None, Parameter(name="--to")] = None,
    tokenize: Tokenizer | None = None,
    comet: str = comet_program.DEFAULT_MODEL,
    lengths: Annotated[bool, Parameter(negative=())] = False,
    as_json: Json = False,
) -> int:
    """Score translations against references.

    Parameters
    ----------
    hypotheses
        A file for each system, a segment a line; - is standard input. The first is the baseline
        that the others are tested against.
    references
        The reference translations, a line for each segment.
    sources
        The source segments. With them, COMET is scored too.
    language
        Target language, which sets BLEU's tokenizer. Default: by the references' script.
    tokenize
        The sacreBLEU tokenizer to use in place of the language's own.
    comet
        The COMET model: a model hub name or a .ckpt file.
    lengths
        Test each system's lengths against the references' (Kolmogorov-Smirnov).
    """
    if language:
        from mutatis.languages import normalize

        language = normalize(language)
    files = _read_aligned([references, *hypotheses, *([sources] if sources else [])])
    wanted, systems = files[references], [files[path] for path in hypotheses]
    if not any(map(str.strip, wanted)):
        raise InputError(f"{references}: there are no references in it")
    corpora = [corpus_scores(system, wanted, language, tokenize) for system in systems]
    comets, note, status = _comet(comet, files[sources] if sources else None, systems, wanted)
    scored = [Scored(corpus, comets.get(index)) for index, corpus in enumerate(corpora)]

    results = []
    for path, system in zip(hypotheses, scored, strict=True):
        result: dict[str, Any] = {"system": str(path), "segments": len(wanted), **system.totals}
        if sources:
            result |= {"comet": result.get("comet"), "comet_note": note}
        if system is not scored[0]:
            result |= p_values(scored[0], system)
        if lengths:
            result["length_ks"], result["length_ks_p"] = length_test(system.corpus)
        result["bleu_signature"] = system.corpus.bleu_signature
        result["chrf_signature"] = system.corpus.chrf_signature
        results.append(result)
    if as_json:
        print("\n".join(json.dumps(result, ensure_ascii=False) for result in results))
    else:
        print(_table(results).as_text())
    if status:
        print(f"mutatis: {note}", file=sys.stderr)
    return status


def _read_aligned(paths: list[Path]) -> dict[Path, list[str]]:
    """Each file's lines. Blank lines past the end of the shortest file are no segments."""
    files = {
        path: read_lines(path, sys.stdin.buffer.read() if str(path) == "-" else None)
        for path in dict.fromkeys(paths)
    }
    shortest = min(files, key=lambda path: len(files[path]))
    size = len(files[shortest])
    for path, lines in files.items():
        if any(map(str.strip, lines[size:])):
            raise InputError(f"{path} has {len(lines):,} lines, but {shortest} has {size:,}")
    return {path: lines[:size] for path, lines in files.items()}


def _comet(
    model: str, sources: list[str] | None, systems: list[list[str]], references: list[str]
) -> tuple[dict[int, list[float]], str, int]:
    """Each system's scores, a note and the exit status. A failure costs no other score."""
    if sources is None:
        return {}, "", 0
    program = comet_program.find_comet()
    if program is None:
        return {}, comet_program.NOT_INSTALLED, 0
    triples = [
        comet_program.Triple(*texts)
        for system in systems
        for texts in zip(sources, system, references, strict=True)
    ]
    try:
        scores = comet_program.comet_scores(program, model, triples)
    except ModelError as error:
        return {}, str(error), error.status
    size = len(references)
    by_system = {index: scores[index * size :][:size] for index in range(len(systems))}
    return by_system, f"COMET: {model}", 0


def _table(results: list[dict[str, Any]]) -> Table:
    last = results[-1]
    metrics = [key for key in METRICS if key in last]
    tests = [key for key in TESTS if key in last]
    rows = [
        [
            result["system"],
            *(format_score(key, result[key]).replace(NO_NUMBER, "missing") for key in metrics),
            *(format_p(result.get(key)) for key in tests),
        ]
        for result in results
    ]
    notes = [f"BLEU: {last['bleu_signature']}", f"chrF: {last['chrf_signature']}"]
    if "comet_note" in last:
        notes.append(last["comet_note"])
    if len(results) > 1:
        notes.append(f"p: paired bootstrap against the first system, {RESAMPLES:,} resamples")
        notes.append("t-test: p of the paired t-test on the segments' scores")
    if "length_ks" in last:
        notes.append("KS: Kolmogorov-Smirnov test of the lengths against the references'")
    header = ["System", *(METRICS[key] for key in metrics), *(TESTS[key] for key in tests)]
    return Table("Scores", header, rows, notes)
