"""Work out from `config.json` which tensors a model has, and how each is stored in GGUF."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gguf import GGML_QUANT_SIZES, GGMLQuantizationType

from storyarc.llm.builtin.unsupported import cannot_convert

ARCHITECTURES = ("smollm3", "llama")
TINY_PARAMETERS = 1_000_000_000  # below this, four bits a weight ruin a model
BLOCK = 32  # weights that share a scale in Q4_0 and Q8_0
F32, Q4_0, Q8_0 = GGMLQuantizationType.F32, GGMLQuantizationType.Q4_0, GGMLQuantizationType.Q8_0


@dataclass(frozen=True)
class Tensor:
    name: str
    source_name: str
    dimensions: tuple[int, ...]
    stored_as: GGMLQuantizationType
    rotary_heads: int = 0  # set on Q and K, whose rows llama.cpp wants in another order

    @property
    def size(self) -> int:
        weights_in_block, block_bytes = GGML_QUANT_SIZES[self.stored_as]
        return math.prod(self.dimensions) // weights_in_block * block_bytes


@dataclass(frozen=True)
class Shape:
    architecture: str
    layers: int
    width: int
    feed_forward: int
    heads: int
    key_value_heads: int
    head_size: int
    vocab_size: int
    context_length: int
    norm_epsilon: float
    rope_theta: float
    tied_embedding: bool

    @property
    def quantization(self) -> GGMLQuantizationType:
        parameters = sum(math.prod(tensor.dimensions) for tensor in self._tensors(F32))
        return Q8_0 if parameters < TINY_PARAMETERS else Q4_0

    @property
    def tensors(self) -> list[Tensor]:
        return list(self._tensors(self.quantization))

    @property
    def file_size(self) -> int:
        return sum(tensor.size for tensor in self.tensors)

    def _tensors(self, quantization: GGMLQuantizationType) -> Iterator[Tensor]:
        yield Tensor("token_embd", "model.embed_tokens", (self.vocab_size, self.width), Q8_0)
        for layer in range(self.layers):
            yield from self._layer(f"blk.{layer}", f"model.layers.{layer}", quantization)
        yield Tensor("output_norm", "model.norm", (self.width,), F32)
        if not self.tied_embedding:
            yield Tensor("output", "lm_head", (self.vocab_size, self.width), Q8_0)

    def _layer(self, block: str, source: str, kind: GGMLQuantizationType) -> list[Tensor]:
        width, inner, kv_heads = self.width, self.feed_forward, self.key_value_heads
        queries, keys = self.heads * self.head_size, kv_heads * self.head_size
        return [
            Tensor(f"{block}.attn_norm", f"{source}.input_layernorm", (width,), F32),
            Tensor(f"{block}.attn_q", f"{source}.self_attn.q_proj", (queries, width), kind, self.heads),
            Tensor(f"{block}.attn_k", f"{source}.self_attn.k_proj", (keys, width), kind, kv_heads),
            Tensor(f"{block}.attn_v", f"{source}.self_attn.v_proj", (keys, width), kind),
            Tensor(f"{block}.attn_output", f"{source}.self_attn.o_proj", (width, queries), kind),
            Tensor(f"{block}.ffn_norm", f"{source}.post_attention_layernorm", (width,), F32),
            Tensor(f"{block}.ffn_gate", f"{source}.mlp.gate_proj", (inner, width), kind),
            Tensor(f"{block}.ffn_up", f"{source}.mlp.up_proj", (inner, width), kind),
            Tensor(f"{block}.ffn_down", f"{source}.mlp.down_proj", (width, inner), kind),
        ]


def read_shape(folder: Path) -> Shape:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        _require_supported(config)
        shape = _shape(config)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise cannot_convert("its config.json is damaged or incomplete") from error
    if any(tensor.dimensions[-1] % BLOCK for tensor in shape.tensors):
        raise cannot_convert(f"its layers' sizes are not multiples of {BLOCK}")
    return shape


def _require_supported(config: dict[str, Any]) -> None:
    """Each of these would give a file that loads, and then writes nonsense."""
    if config["model_type"] not in ARCHITECTURES:
        known = " and ".join(ARCHITECTURES)
        raise cannot_convert(f"its architecture is {config['model_type']}, and only {known} are supported")
    if config.get("quantization_config"):
        raise cannot_convert("it is already compressed for another program")
    if config.get("attention_bias") or config.get("mlp_bias"):
        raise cannot_convert("its layers have biases")
    if _rope(config).get("rope_type", _rope(config).get("type", "default")) != "default":
        raise cannot_convert("it stretches its context with RoPE scaling")


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    # Version 5 of transformers moved these settings.
    return config.get("rope_parameters") or config.get("rope_scaling") or {}


def _shape(config: dict[str, Any]) -> Shape:
    heads = config["num_attention_heads"]
    return Shape(
        architecture=config["model_type"],
        layers=config["num_hidden_layers"],
        width=config["hidden_size"],
        feed_forward=config["intermediate_size"],
        heads=heads,
        key_value_heads=config.get("num_key_value_heads") or heads,
        head_size=config.get("head_dim") or config["hidden_size"] // heads,
        vocab_size=config["vocab_size"],
        context_length=config["max_position_embeddings"],
        norm_epsilon=config["rms_norm_eps"],
        rope_theta=_rope(config).get("rope_theta") or config.get("rope_theta", 10_000),
        tied_embedding=config.get("tie_word_embeddings", config["model_type"] == "smollm3"),
    )
