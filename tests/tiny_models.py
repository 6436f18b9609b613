"""Seeded random models of real architectures, saved with working tokenizers. Nothing is downloaded.

Each function takes a folder and overrides for the model's config, and returns the folder as a str.
Llama and Qwen3 read any text; the others know ASCII and German letters.
"""

import io
import json
import string
from pathlib import Path

import sentencepiece
import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

SENTENCES = [
    "Translate German to English: Die Datei kann nicht geöffnet werden.",
    "English: The file cannot be opened.",
    "German: Der Ordner wurde gelöscht. Größe ändern, Drucker einrichten.",
    "English: The folder was deleted. Change the size, set up the printer.",
]
CHARACTERS = string.ascii_letters + string.digits + string.punctuation + "äöüÄÖÜß"
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if enable_thinking is false %}<think></think>{% endif %}{% endif %}"
)
DECODER = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
    "initializer_range": 0.2,  # with the usual 0.02, every prompt gets the same answer
}
BART = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 64,
    "max_position_embeddings": 512,
    "init_std": 0.2,
    "scale_embedding": True,
}


def llama(folder, **config):
    """A base model: it has no chat template."""
    return save(folder, hf.LlamaForCausalLM, byte_tokenizer(), DECODER | config)


def qwen3(folder, **config):
    """A chat model whose template can turn thinking off."""
    tokenizer = byte_tokenizer(chat_template=CHAT_TEMPLATE)
    return save(folder, hf.Qwen3ForCausalLM, tokenizer, DECODER | {"head_dim": 16} | config)


def xglm(folder, **config):
    tokenizer = hf.XGLMTokenizer(vocab=_pieces("<s>", "<pad>", "</s>", "<unk>"))
    sizes = {"d_model": 32, "ffn_dim": 64, "num_layers": 2, "attention_heads": 4}
    rest = {"max_position_embeddings": 1024, "init_std": 0.2, "scale_embedding": False}
    return save(folder, hf.XGLMForCausalLM, tokenizer, sizes | rest | config)


def t5(folder, **config):
    vocabulary = _pieces("<pad>", "</s>", "<unk>")
    tokenizer = hf.T5Tokenizer(vocab=vocabulary, extra_ids=0, model_max_length=512)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
    rest = {"decoder_start_token_id": 0, "feed_forward_proj": "gated-gelu"}
    return save(folder, hf.T5ForConditionalGeneration, tokenizer, sizes | rest | config)


def mbart50(folder, **config):
    tokenizer = hf.MBart50Tokenizer(vocab=_pieces("<unk>", "<s>", "</s>"), model_max_length=512)
    rest = {"decoder_start_token_id": 2, "tokenizer_class": "MBart50Tokenizer"}
    return save(folder, hf.MBartForConditionalGeneration, tokenizer, BART | rest | config)


def marian(folder, **config):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*SENTENCES, CHARACTERS]),
        model_writer=model,
        vocab_size=150,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = ["</s>", "<unk>", *map(processor.id_to_piece, range(3, len(processor))), "<pad>"]
    files = [folder / name for name in ("source.spm", "target.spm", "vocab.json")]
    files[0].write_bytes(model.getvalue())
    files[1].write_bytes(model.getvalue())
    files[2].write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    tokenizer = hf.MarianTokenizer(*map(str, files), source_lang="de", target_lang="en")
    rest = {"decoder_start_token_id": tokenizer.pad_token_id, "decoder_vocab_size": len(pieces)}
    return save(folder, hf.MarianMTModel, tokenizer, BART | rest | config)


def xlm_roberta(folder, **config):
    """A base encoder, as on the model hub: it has no regression head yet."""
    vocabulary = [*_pieces("<s>", "<pad>", "</s>", "<unk>"), ("<mask>", 0.0)]
    tokenizer = hf.XLMRobertaTokenizer(vocab=vocabulary, model_max_length=512)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
    rest = {"num_attention_heads": 2, "max_position_embeddings": 514, "type_vocab_size": 1}
    return save(folder, hf.XLMRobertaForMaskedLM, tokenizer, sizes | rest | config)


def save(folder, architecture, tokenizer, config):
    special = {f"{name}_token_id" for name in ("bos", "eos", "pad")}
    ids = {name: getattr(tokenizer, name) for name in special}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = architecture(architecture.config_class(vocab_size=len(tokenizer), **ids | config))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def byte_tokenizer(**options):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=360,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(SENTENCES, trainer)
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|im_end|>", pad_token="<|endoftext|>", **options
    )


def _pieces(*special):
    words = {"▁" + word.strip(".,:") for sentence in SENTENCES for word in sentence.split()}
    return [
        *((token, 0.0) for token in special),
        *((word, -2.0) for word in sorted(words)),
        *((character, -5.0) for character in "▁" + CHARACTERS),
    ]
