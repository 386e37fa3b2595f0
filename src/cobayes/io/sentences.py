"""A sentence model in ONNX, from a folder or from Hugging Face: the extra `embeddings`."""

import json
import zlib
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from cobayes.compute import Floats, Progress, silent, thread_count
from cobayes.errors import InputError

_NETWORKS = "onnx/model.onnx", "model.onnx"
_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
_MOST_TOKENS = 256  # of a text
_BATCH_TOKENS = 2048
_AT_ONCE = 4096  # texts, that are sorted by length


def fetch(name: str) -> str:
    """What later calls know the model by. This is the only step that downloads."""
    _require_extra()
    if Path(name).is_dir():
        name = str(Path(name).resolve())
    else:
        _from_hub(name, download=True)
    load(name)
    return name


@lru_cache(maxsize=1)
def load(name: str) -> "SentenceModel":
    _require_extra()
    return SentenceModel(name, Path(name) if Path(name).is_dir() else _from_hub(name))


class SentenceModel:
    def __init__(self, name: str, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        network = next((folder / file for file in _NETWORKS if (folder / file).is_file()), None)
        if network is None or not (folder / _TOKENIZER).is_file():
            raise InputError(
                f"--embeddings {name}: it needs {_TOKENIZER} and {' or '.join(_NETWORKS)}; name a "
                "model that was exported to ONNX, such as Xenova/all-MiniLM-L6-v2"
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library has a base class for its errors
            raise InputError(f"--embeddings {name}: its files cannot be read ({error})") from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        pooling = (
            json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).exists() else {}
        )
        self._by_first_token = pooling.get("pooling_mode_cls_token", False)
        self.name, self.checksum = name, 0
        with network.open("rb") as file:
            while part := file.read(1 << 24):
                self.checksum = zlib.crc32(part, self.checksum)

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Floats:
        """[text, entry] unit vectors."""
        vectors: dict[int, Floats] = {}
        for start in range(0, len(texts), _AT_ONCE):
            coded = self._tokenizer.encode_batch_fast(list(texts[start : start + _AT_ONCE]))
            due = sorted(enumerate((each.ids for each in coded), start), key=lambda t: -len(t[1]))
            while due:
                progress("Embedding", len(vectors), len(texts))
                size = _BATCH_TOKENS // max(len(due[0][1]), 1)
                (rows, tokens), due = zip(*due[:size], strict=True), due[size:]
                vectors.update(zip(rows, self._batch(tokens), strict=True))
        return np.array([vectors[row] for row in range(len(texts))], np.float32)

    def _batch(self, texts: Sequence[list[int]]) -> Floats:
        """The longest text comes first."""
        mask = np.arange(max(len(texts[0]), 1)) < np.array([len(text) for text in texts])[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(texts)
        given = {"input_ids": ids, "attention_mask": mask * np.int64(1), "token_type_ids": 0 * ids}
        wanted = [each.name for each in self._session.get_inputs()]
        if odd := set(wanted) - given.keys():
            raise InputError(f"--embeddings {self.name}: is no sentence model; it takes {min(odd)}")
        states = self._session.run(None, {name: given[name] for name in wanted})[0]
        if states.ndim == 3:
            states = states[:, 0] if self._by_first_token else np.einsum("jkd,jk->jd", states, mask)
        return np.asarray(states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12))


def _from_hub(name: str, *, download: bool = False) -> Path:
    from huggingface_hub import snapshot_download

    files = [*_NETWORKS, *(f"{network}_data" for network in _NETWORKS), _TOKENIZER, _POOLING]
    try:
        return Path(snapshot_download(name, allow_patterns=files, local_files_only=not download))
    except (OSError, ValueError) as error:
        if download:
            raise InputError(
                f"--embeddings {name}: is no folder, and Hugging Face did not give a model of that "
                f"name ({str(error).strip().splitlines()[0]})"
            ) from None
        remedy = f"run `hf download {name} {_TOKENIZER} {_NETWORKS[0]} --include '{_POOLING}'`"
        raise InputError(
            f"the fit used the sentence model {name}, which is not on this machine; "
            + ("put its folder back" if Path(name).is_absolute() else remedy)
        ) from None


def _require_extra() -> None:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise InputError("a sentence model needs an extra: pip install 'cobayes[embeddings]'")
