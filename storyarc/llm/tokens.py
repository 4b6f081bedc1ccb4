def estimate_tokens(text: str) -> int:
    """A quarter of a token for an ASCII character, rising to one and a quarter for CJK.

    Tokenizers work on bytes, so UTF-8's extra bytes are a cheap measure of how costly a script is.
    """
    extra_bytes = 0 if text.isascii() else len(text.encode(errors="surrogatepass")) - len(text)
    return (len(text) + 2 * extra_bytes + 3) // 4
