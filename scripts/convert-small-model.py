"""`convert-small-model.py FOLDER FILE` downloads SmolLM2 into FOLDER and writes it as the GGUF file FILE.

conda-forge's llama.cpp comes without a converter for safetensors.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  # The weights are bfloat16, which numpy knows only after this import.
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    layers, heads, kv_heads = config["num_hidden_layers"], config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(layers)
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {each["content"] for each in tokenizer["added_tokens"] if each["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    rotated = {"q_proj": heads, "k_proj": kv_heads}
    for name, weights in load_file(folder / "model.safetensors").items():
        if count := rotated.get(name.split(".")[-2]):
            # RoPE pairs neighbouring rows in llama.cpp, and the two halves of a head in these weights.
            first, second = np.split(np.arange(len(weights)).reshape(count, -1), 2, axis=1)
            weights = weights[np.stack([first, second], axis=-1).ravel()]
        # llama.cpp needs the norms as float32.
        stored = weights.astype(np.float32 if weights.ndim == 1 else np.float16)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    download, output = map(Path, sys.argv[1:])
    for file in FILES:
        hf_hub_download(MODEL, file, local_dir=download)
    convert(download, output)
