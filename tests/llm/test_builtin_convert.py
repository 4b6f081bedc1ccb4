import json
import math

import numpy as np
import pytest
from gguf import GGMLQuantizationType, GGUFReader, TokenType, dequantize
from gguf.vocab import bytes_to_unicode

from storyarc.llm.builtin.convert import convert
from storyarc.llm.builtin.shape import read_shape
from storyarc.llm.builtin.tokenizer import read_tokenizer
from storyarc.llm.errors import LastingFault

CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 1,
    "hidden_size": 128,
    "intermediate_size": 1056,  # more rows than are converted at a time
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 264,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 1e-5,
    "rope_theta": 5000,
    "tie_word_embeddings": True,
}
TOKENIZER = {
    "pre_tokenizer": {"type": "ByteLevel"},
    "model": {
        "type": "BPE",
        "vocab": {text: number for number, text in bytes_to_unicode().items()} | {"ab": 256},
        "merges": [["a", "b"]],
    },
    "added_tokens": [
        {"id": 257, "content": "<|im_end|>", "special": True},
        {"id": 258, "content": "<think>", "special": False},
    ],
}
TEMPLATE = "{% for message in messages %}{{ message.content }}<|im_end|>{% endfor %}"
DIMENSIONS = {
    "model.embed_tokens": (264, 128),
    "model.norm": (128,),
    "lm_head": (264, 128),
    "model.layers.0.input_layernorm": (128,),
    "model.layers.0.post_attention_layernorm": (128,),
    "model.layers.0.self_attn.q_proj": (128, 128),
    "model.layers.0.self_attn.k_proj": (64, 128),
    "model.layers.0.self_attn.v_proj": (64, 128),
    "model.layers.0.self_attn.o_proj": (128, 128),
    "model.layers.0.mlp.gate_proj": (1056, 128),
    "model.layers.0.mlp.up_proj": (1056, 128),
    "model.layers.0.mlp.down_proj": (128, 1056),
}
RANDOM = np.random.default_rng(0)
# Sixty-fourths are exact in every number type, BF16 included.
WEIGHTS = {name: (RANDOM.integers(-64, 64, size) / 64).astype("<f4") for name, size in DIMENSIONS.items()}
ENCODINGS = {
    "BF16": lambda weights: (weights.view("<u4") >> 16).astype("<u2"),
    "F16": lambda weights: weights.astype("<f2"),
    "F32": lambda weights: weights,
}


def safetensors(names, number_type):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name in names:
        numbers = ENCODINGS[number_type](WEIGHTS[name]).tobytes()
        offsets = [len(data), len(data) + len(numbers)]
        header[f"{name}.weight"] = {"dtype": number_type, "shape": DIMENSIONS[name], "data_offsets": offsets}
        data += numbers
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def tiny_model(number_type="BF16", tokenizer=TOKENIZER, **config):
    """The files of a one-layer model with random weights, which llama.cpp can really run."""
    return {
        "config.json": json.dumps(CONFIG | config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b'{"eos_token": "<|im_end|>"}',
        "chat_template.jinja": TEMPLATE.encode(),
        "model-00001-of-00002.safetensors": safetensors(list(WEIGHTS)[:6], number_type),
        "model-00002-of-00002.safetensors": safetensors(list(WEIGHTS)[6:], number_type),
    }


def converted(files, folder):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    shape, target = read_shape(folder), folder / "tiny.gguf"
    tokenizer = read_tokenizer(folder, shape.vocab_size)
    convert(sorted(folder.glob("*.safetensors")), shape, tokenizer, target, lambda progress: None)
    return target


def tensors_in(file):
    return {each.name: dequantize(each.data, each.tensor_type) for each in GGUFReader(file).tensors}


def assert_close(stored, original):
    np.testing.assert_allclose(stored, original, atol=0.01)


@pytest.mark.parametrize("number_type", ENCODINGS)
def test_weights_survive_conversion(tmp_path, number_type):
    tensors = tensors_in(converted(tiny_model(number_type), tmp_path))

    assert_close(tensors["token_embd.weight"], WEIGHTS["model.embed_tokens"])
    assert_close(tensors["blk.0.attn_v.weight"], WEIGHTS["model.layers.0.self_attn.v_proj"])
    assert_close(tensors["blk.0.ffn_gate.weight"], WEIGHTS["model.layers.0.mlp.gate_proj"])
    assert (tensors["output_norm.weight"] == WEIGHTS["model.norm"]).all()


@pytest.mark.parametrize(("letter", "heads"), [("q", 4), ("k", 2)])
def test_the_halves_of_each_rotary_head_are_interleaved(tmp_path, letter, heads):
    tensors = tensors_in(converted(tiny_model(), tmp_path))

    order = [head * 32 + half * 16 + row for head in range(heads) for row in range(16) for half in (0, 1)]
    original = WEIGHTS[f"model.layers.0.self_attn.{letter}_proj"]
    assert_close(tensors[f"blk.0.attn_{letter}.weight"], original[order])


@pytest.mark.parametrize("tied", [True, False])
def test_only_an_untied_model_has_an_output_tensor(tmp_path, tied):
    tensors = tensors_in(converted(tiny_model(tie_word_embeddings=tied), tmp_path))

    assert ("output.weight" in tensors) is not tied


@pytest.mark.parametrize(("layers", "kind"), [(1, "Q8_0"), (3000, "Q4_0")])
def test_only_a_large_model_gets_four_bits_and_never_in_its_embedding(tmp_path, layers, kind):
    (tmp_path / "config.json").write_text(json.dumps(CONFIG | {"num_hidden_layers": layers}))

    kinds = {tensor.name: tensor.stored_as for tensor in read_shape(tmp_path).tensors}

    assert kinds["blk.0.ffn_up"].name == kind
    assert kinds["token_embd"] == GGMLQuantizationType.Q8_0


def test_the_tokenizer_and_chat_template_are_carried_over(tmp_path):
    fields = GGUFReader(converted(tiny_model(), tmp_path)).fields

    types = fields["tokenizer.ggml.token_type"].contents()
    assert types[256:260] == [TokenType.NORMAL, TokenType.CONTROL, TokenType.USER_DEFINED, TokenType.UNUSED]
    assert len(fields["tokenizer.ggml.tokens"].contents()) == CONFIG["vocab_size"]
    assert fields["tokenizer.ggml.merges"].contents() == ["a b"]
    assert fields["tokenizer.ggml.eos_token_id"].contents() == 257
    assert fields["tokenizer.ggml.add_bos_token"].contents() is False
    assert fields["tokenizer.chat_template"].contents() == TEMPLATE


def test_rotary_settings_are_found_where_newer_configs_keep_them(tmp_path):
    files = tiny_model(rope_parameters={"rope_type": "default", "rope_theta": 123_000})

    fields = GGUFReader(converted(files, tmp_path)).fields

    assert math.isclose(fields["llama.rope.freq_base"].contents(), 123_000)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (tiny_model(rope_scaling={"rope_type": "llama3"}), "RoPE scaling"),
        (tiny_model(attention_bias=True), "biases"),
        (tiny_model(quantization_config={"bits": 4}), "already compressed"),
        (tiny_model(intermediate_size=100), "multiples of 32"),
        (tiny_model(num_hidden_layers=2), "do not match"),
        (tiny_model() | {"config.json": b"<html>"}, "config.json is damaged"),
        (tiny_model() | {"chat_template.jinja": b""}, "Instruct version"),
        (tiny_model() | {"model-00002-of-00002.safetensors": b"not weights"}, "weights are damaged"),
    ],
)
def test_a_model_that_would_come_out_wrong_is_refused(tmp_path, files, reason):
    with pytest.raises(LastingFault, match=reason):
        converted(files, tmp_path)
