"""Run by COMET's own Python: saves a tiny random checkpoint, and its scores for some samples."""

import json
import string
import sys
from pathlib import Path

import pytorch_lightning
import torch
import yaml
from comet.models import RegressionMetric
from transformers import BertConfig, BertTokenizerFast

folder, samples = Path(sys.argv[1]), json.loads(sys.argv[2])
encoder = folder / "encoder"
encoder.mkdir()
letters = [prefix + letter for letter in string.ascii_lowercase for prefix in ("", "##")]
vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
(encoder / "vocab.txt").write_text("\n".join(vocabulary))
BertTokenizerFast(str(encoder / "vocab.txt")).save_pretrained(encoder)
BertConfig(
    vocab_size=len(vocabulary),
    hidden_size=16,
    intermediate_size=16,
    num_hidden_layers=1,
    num_attention_heads=2,
).save_pretrained(encoder)

torch.manual_seed(0)
settings = {"encoder_model": "BERT", "pretrained_model": str(encoder), "hidden_sizes": [16]}
model = RegressionMetric(**settings, load_pretrained_weights=False).eval()
for (
    weights
) in model.estimator.parameters():  # so that different inputs get clearly different scores
    torch.nn.init.normal_(weights, std=0.3)
checkpoint = {
    "state_dict": model.state_dict(),
    "hyper_parameters": dict(model.hparams),
    "pytorch-lightning_version": pytorch_lightning.__version__,
}
(folder / "checkpoints").mkdir()
torch.save(checkpoint, folder / "checkpoints" / "model.ckpt")
(folder / "hparams.yaml").write_text(yaml.dump({"class_identifier": "regression_metric"}))
with torch.no_grad():
    scores = model(**model.prepare_sample(samples, stage="predict")).score.tolist()
(folder / "expected.json").write_text(json.dumps(scores))
