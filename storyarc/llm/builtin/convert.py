"""Write safetensors weights as a quantized GGUF file, holding only a few rows in memory."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from gguf import GGML_QUANT_VERSION, GGUFWriter, LlamaFileType, quantize

from storyarc.llm.builtin.progress import OnProgress, Progress
from storyarc.llm.builtin.shape import Shape, Tensor
from storyarc.llm.builtin.tokenizer import Tokenizer
from storyarc.llm.builtin.unsupported import cannot_convert
from storyarc.llm.builtin.weights import NUMBER_TYPES, Rows, Weights, index_weights

CHUNK_ROWS = 1024


def convert(
    files: list[Path], shape: Shape, tokenizer: Tokenizer, target: Path, on_progress: OnProgress
) -> None:
    index = index_weights(files)
    sources = {tensor: _source(tensor, index) for tensor in shape.tensors}
    on_progress(Progress("converting", 0, shape.file_size))
    with closing(GGUFWriter(target, shape.architecture)) as writer:
        writer.add_name(target.stem)
        _describe(writer, shape)
        tokenizer.add_to(writer)
        _write_header(writer, shape.tensors)
    _append_tensors(writer, target, sources, on_progress)


def _source(tensor: Tensor, index: dict[str, Weights]) -> Weights:
    source = index.get(f"{tensor.source_name}.weight")
    if source is None or source.dimensions != tensor.dimensions or source.number_type not in NUMBER_TYPES:
        raise cannot_convert(f"its weights do not match its description (at {tensor.source_name})")
    return source


def _describe(writer: GGUFWriter, shape: Shape) -> None:
    writer.add_file_type(LlamaFileType[f"MOSTLY_{shape.quantization.name}"])
    writer.add_quantization_version(GGML_QUANT_VERSION)
    writer.add_block_count(shape.layers)
    writer.add_context_length(shape.context_length)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.feed_forward)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.key_value_heads)
    writer.add_key_length(shape.head_size)
    writer.add_value_length(shape.head_size)
    writer.add_rope_dimension_count(shape.head_size)
    writer.add_rope_freq_base(shape.rope_theta)
    writer.add_layer_norm_rms_eps(shape.norm_epsilon)
    writer.add_vocab_size(shape.vocab_size)


def _write_header(writer: GGUFWriter, tensors: list[Tensor]) -> None:
    for tensor in tensors:
        name = f"{tensor.name}.weight"
        writer.add_tensor_info(name, tensor.dimensions, np.dtype(np.float32), tensor.size, tensor.stored_as)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()


def _append_tensors(
    writer: GGUFWriter, target: Path, sources: dict[Tensor, Weights], on_progress: OnProgress
) -> None:
    """The writer takes only whole tensors, and an embedding alone can be a gigabyte of floats."""
    done, total = 0, sum(tensor.size for tensor in sources)
    with target.open("ab") as file:
        writer.write_padding(file, file.tell())
        for tensor, source in sources.items():
            for rows in _chunks(tensor, source):
                file.write(quantize(rows, tensor.stored_as).tobytes())
            writer.write_padding(file, tensor.size)
            done += tensor.size
            on_progress(Progress("converting", done, total))


def _chunks(tensor: Tensor, source: Weights) -> Iterator[Rows]:
    if not tensor.rotary_heads:
        return source.in_chunks(CHUNK_ROWS)
    return map(_in_rotary_order, source.in_chunks(tensor.dimensions[0] // tensor.rotary_heads))


def _in_rotary_order(head: Rows) -> Rows:
    """transformers rotates a head's first half against its second. llama.cpp rotates neighbouring rows."""
    return head.reshape(2, -1, head.shape[-1]).swapaxes(0, 1).reshape(head.shape)
