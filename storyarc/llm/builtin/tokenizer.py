"""Carry a byte-level BPE tokenizer and its chat template over to GGUF."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gguf import GGUFWriter, TokenType

from storyarc.llm.builtin.unsupported import cannot_convert

Json = dict[str, Any]

LLAMA_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp knows each way of splitting text by a name. The keys are the steps in tokenizer.json.
PRE_TOKENIZERS: dict[tuple[str, ...], str] = {
    (LLAMA_SPLIT, "ByteLevel"): "llama-bpe",
    ("Digits", "ByteLevel"): "smollm",
    ("ByteLevel",): "gpt-2",
}


@dataclass(frozen=True)
class Tokenizer:
    pre_tokenizer: str
    tokens: list[str]
    token_types: list[TokenType]
    merges: list[str]
    start_id: int | None
    end_id: int
    adds_start: bool
    chat_template: str

    def add_to(self, writer: GGUFWriter) -> None:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self.pre_tokenizer)
        writer.add_token_list(self.tokens)
        writer.add_token_types(self.token_types)
        writer.add_token_merges(self.merges)
        if self.start_id is not None:
            writer.add_bos_token_id(self.start_id)
        writer.add_eos_token_id(self.end_id)
        writer.add_add_bos_token(self.adds_start)
        writer.add_chat_template(self.chat_template)


def read_tokenizer(folder: Path, vocab_size: int) -> Tokenizer:
    try:
        spec = json.loads((folder / "tokenizer.json").read_bytes())
        settings = json.loads((folder / "tokenizer_config.json").read_bytes())
        return _tokenizer(spec, settings, folder, vocab_size)
    except (FileNotFoundError, ValueError, LookupError, TypeError) as error:
        raise cannot_convert("its tokenizer is missing or incomplete") from error


def _tokenizer(spec: Json, settings: Json, folder: Path, vocab_size: int) -> Tokenizer:
    pre_tokenizer = _pre_tokenizer(spec)
    tokens, token_types = _vocabulary(spec, vocab_size)
    start = settings.get("bos_token")
    return Tokenizer(
        pre_tokenizer=pre_tokenizer,
        tokens=tokens,
        token_types=token_types,
        merges=[merge if isinstance(merge, str) else " ".join(merge) for merge in spec["model"]["merges"]],
        start_id=tokens.index(_text_of(start)) if start else None,
        end_id=tokens.index(_text_of(settings["eos_token"])),
        adds_start=bool(start) and _adds_start(spec),
        chat_template=_chat_template(folder, settings),
    )


def _pre_tokenizer(spec: Json) -> str:
    splitting = spec.get("pre_tokenizer") or {}
    steps = splitting.get("pretokenizers", [splitting])
    key = tuple(step.get("pattern", {}).get("Regex") or step.get("type") for step in steps)
    if spec["model"].get("type") != "BPE" or spec.get("normalizer") or key not in PRE_TOKENIZERS:
        raise cannot_convert("its tokenizer is of a kind that is not supported")
    return PRE_TOKENIZERS[key]


def _vocabulary(spec: Json, size: int) -> tuple[list[str], list[TokenType]]:
    # The embedding can have more rows than there are tokens, and each row needs a name.
    tokens, types = [f"[PAD{number}]" for number in range(size)], [TokenType.UNUSED] * size
    for text, number in spec["model"]["vocab"].items():
        tokens[number], types[number] = text, TokenType.NORMAL
    for added in spec.get("added_tokens", []):
        tokens[added["id"]] = added["content"]
        types[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    return tokens, types


def _text_of(token: str | Json) -> str:
    return token if isinstance(token, str) else token["content"]


def _adds_start(spec: Json) -> bool:
    finishing = spec.get("post_processor") or {}
    steps = finishing.get("processors", [finishing])
    return any("SpecialToken" in step["single"][0] for step in steps if "single" in step)


def _chat_template(folder: Path, settings: Json) -> str:
    file = folder / "chat_template.jinja"
    template = file.read_text(encoding="utf-8") if file.exists() else settings.get("chat_template")
    if isinstance(template, list):
        template = {named["name"]: named["template"] for named in template}["default"]
    if not template:
        raise cannot_convert("it was not made to follow instructions (look for an Instruct version)")
    return str(template)
