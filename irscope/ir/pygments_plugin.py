"""Our MLIR lexer for Pygments, which has none. pyproject.toml registers it."""

from collections.abc import Iterator

from pygments.lexer import Lexer
from pygments.token import Token, _TokenType

from irscope.ir.lexer import tokens
from irscope.ir.mlir.language import MLIR

_TOKEN_TYPES = {
    "comment": Token.Comment.Single,
    "string": Token.String,
    "constant": Token.String.Other,
    "value": Token.Name.Variable,
    "label": Token.Name.Label,
    "symbol": Token.Name.Function,
    "attribute": Token.Name.Attribute,
    "type": Token.Keyword.Type,
    "number": Token.Number,
    "op": Token.Name.Builtin,
    "keyword": Token.Keyword,
    "word": Token.Name,
}


class MlirLexer(Lexer):
    name = "MLIR"
    aliases = ("mlir",)
    filenames = ("*.mlir",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, _TokenType, str]]:
        position = 0
        for start, end, kind in tokens(text, MLIR):
            if start > position:
                yield position, Token.Text, text[position:start]
            yield start, _TOKEN_TYPES[kind], text[start:end]
            position = end
        if position < len(text):
            yield position, Token.Text, text[position:]
