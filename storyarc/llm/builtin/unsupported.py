from storyarc.llm.errors import LastingFault


def cannot_convert(reason: str) -> LastingFault:
    return LastingFault(
        f"storyarc cannot convert this model, because {reason}. Most models are also published ready to "
        "run: search Hugging Face for its name followed by GGUF, and use that name instead."
    )
