"""Models that are small enough to train in a test, on the words of the harbour log."""

from types import SimpleNamespace

import torch
import transformers
from support import HARBOUR
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

SPECIAL = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]", "mask_token": "[M]"}


def make_models(folder):
    split = pre_tokenizers.BertPreTokenizer()
    text = HARBOUR.read_text(encoding="utf-8").lower() + " what is which who ?"
    words = [*SPECIAL.values(), *sorted({word for word, _ in split.pre_tokenize_str(text) if not word.isdigit()})]
    core = Tokenizer(models.WordPiece({word: n for n, word in enumerate(words)}, unk_token="[UNK]"))
    core.normalizer, core.pre_tokenizer = normalizers.Lowercase(), split
    core.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, model_max_length=128, **SPECIAL)
    bert = transformers.BertConfig(
        vocab_size=len(words), hidden_size=48, num_hidden_layers=2, num_attention_heads=2, intermediate_size=96,
        max_position_embeddings=128, hidden_dropout_prob=0.0, initializer_range=0.08,
    )  # fmt: skip
    t5 = transformers.T5Config(
        vocab_size=len(words), d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, decoder_start_token_id=0
    )
    marian = transformers.MarianConfig(
        vocab_size=len(words), d_model=16, encoder_layers=1, decoder_layers=1, encoder_attention_heads=2,
        decoder_attention_heads=2, encoder_ffn_dim=16, decoder_ffn_dim=16, max_position_embeddings=32, pad_token_id=0,
        decoder_start_token_id=0, eos_token_id=3, forced_eos_token_id=3,
    )  # fmt: skip
    torch.manual_seed(0)
    made = {
        "encoder": transformers.BertModel(bert),
        "masked": transformers.BertForMaskedLM(bert),
        "qa": transformers.BertForQuestionAnswering(bert),
        "t5": transformers.T5ForConditionalGeneration(t5),
        "marian": transformers.MarianMTModel(marian),
    }
    for name, model in made.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    _save_xlm_r(folder / "xlm_r")
    return SimpleNamespace(**{name: str(folder / name) for name in [*made, "xlm_r"]})


def _save_xlm_r(folder):
    """Like the real one, its tokeniser prefers pieces that join a number and a mark."""
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", "▁Quay", "▁12.", "▁12", "▁(12", "▁(", "12", ".", ")", ","]
    tokenizer = transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    config = transformers.XLMRobertaConfig(
        vocab_size=len(tokenizer), hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
    )
    transformers.XLMRobertaForQuestionAnswering(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
