"""A vector for each word, from the lower layers of a pretrained encoder that is never trained."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from evalkit.baselines.neural import int8, runtime
from evalkit.baselines.qa.frozen.words import Words
from evalkit.baselines.qa.windows import Window, cut, frame_of, tokenise, window_inputs

LENGTH = 256  # tokens in a window
OVERLAP = 16  # little is needed, since the tagger reads across the windows


class FrozenEncoder:
    def __init__(self, name: str, layers: int, device: torch.device, in_int8: bool) -> None:
        config = runtime.pretrained(AutoConfig, name)
        config.num_hidden_layers = min(layers, config.num_hidden_layers)
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layers]
        self.tokenizer = runtime.pretrained(AutoTokenizer, name)
        self.weights = runtime.pretrained(AutoModel, name, config=config, dtype=torch.float32)
        self.device = device
        self.device_name = runtime.device_name(device)
        self.width: int = config.hidden_size
        with runtime.memory_guard():
            self.body = self.weights.to(device).eval()
        if in_int8 and int8.suits(device):
            self.body = int8.quantised(self.weights, self.tokenizer)
            self.device_name = int8.DEVICE_NAME

    def save(self, folder: Path) -> None:
        self.weights.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def encode(self, texts: Sequence[Words]) -> list[torch.Tensor]:
        """[word, width] for each text, in half precision and on the CPU, where a training set's can be kept."""
        tokens = tokenise(self.tokenizer, [words.text for words in texts])
        length = min(LENGTH, runtime.longest_input(self.tokenizer, self.body.config))
        windows = cut(tokens, [(frame_of(self.tokenizer), ())], length, OVERLAP)
        sums = [torch.zeros(len(words), self.width) for words in texts]
        batches = runtime.length_batches(list(map(len, windows)), self.device, runtime.batch_tokens(self.device))
        for position, states in runtime.infer(self._states, windows, batches):
            window = windows[position]
            _add_to_words(sums[window.document], texts[window.document], window, states)
        return [torch.nn.functional.layer_norm(one, [self.width]).half() for one in sums]

    def _states(self, windows: list[Window]) -> list[torch.Tensor]:
        """The sum of the upper half of the layers."""
        with runtime.computing(self.device):
            inputs = window_inputs(windows, self.body.config, self.device)
            layers = self.body(**inputs, output_hidden_states=True).hidden_states
        return list(torch.stack(layers[(len(layers) + 1) // 2 :]).sum(0).float().cpu())


def _add_to_words(sums: torch.Tensor, words: Words, window: Window, states: torch.Tensor) -> None:
    """Each token goes to every word that it touches: a tokeniser may join `12` and its full stop."""
    starts = window.tokens.starts[window.first : window.stop]
    ends = window.tokens.ends[window.first : window.stop]
    firsts = np.searchsorted(words.ends, starts, "right")
    counts = np.where(starts < ends, np.searchsorted(words.starts, ends) - firsts, 0)
    for extra in range(counts.max()):
        chosen = np.flatnonzero(counts > extra)
        sums.index_add_(0, torch.from_numpy(firsts[chosen] + extra), states[chosen + len(window.frame.before)])
