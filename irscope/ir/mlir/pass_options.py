"""The text between the braces after a pass's name."""


def parse_options(options: str) -> dict[str, str]:
    """Split at the spaces outside any brackets or quotes."""
    found: list[str] = []
    for word in options.split():
        is_open = found and not is_balanced(found[-1])
        found[len(found) - bool(is_open) :] = [f"{found[-1]} {word}" if is_open else word]
    return {name: value for name, _, value in (option.partition("=") for option in found)}


def with_option(options: str, name: str, value: str) -> str:
    needs_braces = " " in value and value[0] not in "{\"'"
    chosen = parse_options(options) | {name: f"{{{value}}}" if needs_braces else value}
    return " ".join(f"{name}={value}" for name, value in chosen.items())


def is_balanced(text: str) -> bool:
    depth = 0
    for letter in text:
        depth += (letter in "{(") - (letter in "})")
        if depth < 0:
            return False
    return not (depth or text.count('"') % 2)
