import pytest
import tiny_models
import torch
from transformers import AutoModelForSeq2SeqLM

from mutatis.backends import hardware, pretrained
from mutatis.backends.seq2seq.ctranslate import CTranslateRunner
from mutatis.backends.seq2seq.runner import Row
from mutatis.backends.seq2seq.torch_runner import TorchRunner

PROMPTS = [[5, 9, 14, 7, 22, 6, 1], [8, 1], [30, 12, 12, 1], [11, 17, 25, 9, 9, 9, 13, 21, 1]]


@pytest.fixture(scope="module", params=["t5", "mbart50", "marian"])
def models(request, tmp_path_factory):
    folder = getattr(tiny_models, request.param)(tmp_path_factory.mktemp(request.param))
    return TorchRunner(folder, "fp32", []), AutoModelForSeq2SeqLM.from_pretrained(folder)


def stock_logprobs(model, prompt, tokens):
    shown = torch.tensor([[model.generation_config.decoder_start_token_id, *tokens]])
    with torch.no_grad():
        return model(torch.tensor([prompt]), decoder_input_ids=shown).logits[0].log_softmax(-1)


def test_every_beam_has_the_stock_models_probability(models):
    runner, stock = models
    rows = [Row(prompt, 3 + 2 * n, beams=n + 1) for n, prompt in enumerate(PROMPTS)]
    for row, answers in zip(rows, runner.generate(rows), strict=True):
        assert len({tuple(answer.tokens) for answer in answers}) == len(answers) <= row.beams
        for tokens, logprob in answers:
            ended = [*tokens, stock.config.eos_token_id][: row.limit]
            table = stock_logprobs(stock, row.prompt, tokens)
            total = table[range(len(ended)), ended].sum().item()
            assert logprob == pytest.approx(total / (len(tokens) + 1), abs=1e-3)
            assert row.beams > 1 or table.argmax(1).tolist()[: len(ended)] == ended


def test_teaching_gives_the_stock_models_distributions(models):
    runner, stock = models
    answers = [[7, 8, 9], [], [12], [20, 21]]
    taught = dict(runner.teach(PROMPTS, answers))
    for n, (prompt, answer) in enumerate(zip(PROMPTS, answers, strict=True)):
        assert torch.allclose(taught[n], stock_logprobs(stock, prompt, answer), atol=1e-3)


def test_batches_side_by_side_give_the_same_answers_and_leave_torch_its_cores(tmp_path):
    folder = tiny_models.t5(tmp_path)
    rows = [Row([5 + n, 9, 1], 4, beams=2) for n in range(30)]
    with hardware.threads_restored():
        torch.set_num_threads(2)
        runner = TorchRunner(folder, "fp32", [])
        together = runner.generate(rows)
        CTranslateRunner(folder, "float32", pretrained.load_tokenizer(folder), [])
        assert torch.get_num_threads() == 2
    for row, answers in zip(rows, together, strict=True):
        assert [a.tokens for a in answers] == [a.tokens for a in runner.generate([row])[0]]
