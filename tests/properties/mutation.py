"""Damaged copies of a file. For a longer or another run, set FUZZ_EXAMPLES and FUZZ_SEED."""

import os
import random
import re

_ODD_NUMBERS = "0 -0 -1 00 24 60 61 99 360 9999 2147483648 1e308 1e999 1e-999 nan inf -inf 0x1f 1_0"
_ODD_TEXTS = ["", " ", ".", "-", "+", '"', "'", ",", ";", "\t", "\r", "\n", "\0", "\x1a", "\ufeff"]
_ODD_DIGITS = ["\u0663\u0664", "\u00b2", "\uff11\uff12", "9" * 19, "9" * 40, "9" * 5000]
_NESTING = ["[" * 2000, '{"a":' * 2000, "<a>" * 2000]
TOKENS = [
    *(text.encode() for text in _ODD_NUMBERS.split() + _ODD_TEXTS + _ODD_DIGITS + _NESTING),
    b"\xff\xfe",
    b"\xb0",
]


def mutants(content, count=20, seed=0):
    """So many copies of the bytes, each with one to three changes."""
    chance = random.Random(f"{seed} {os.environ.get('FUZZ_SEED', '')}")
    for _ in range(int(os.environ.get("FUZZ_EXAMPLES", count))):
        mutant = content
        for _ in range(chance.choice([1, 1, 2, 3])):
            change = chance.choice([_bytes, _token, _token, _number, _number, _lines])
            mutant = change(mutant, chance) if mutant else mutant
        yield mutant


def _bytes(content, chance):
    at = chance.randrange(len(content))
    before, after = content[:at], content[at:]
    return chance.choice(
        [
            before,
            before + after[chance.randint(1, 8) :],
            before + chance.randbytes(1) + after[1:],
            before + chance.choice([b"\0", b"\xff", b"\x7f"]) * 4 + after[4:],
            before + chance.choice(TOKENS) + after,
        ]
    )


def _token(content, chance, pattern=rb"[\w.+-]+|\W"):
    if not (found := list(re.finditer(pattern, content))):
        return content
    old, other = chance.choice(found), chance.choice(found)
    new = chance.choice([chance.choice(TOKENS), chance.choice(TOKENS), other[0]])
    return content[: old.start()] + new + content[old.end() :]


def _number(content, chance):
    return _token(content, chance, chance.choice([rb"\d+", rb"\d\d?", rb"-?[\d.]+"]))


def _lines(content, chance):
    lines = content.splitlines(keepends=True)
    one, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    line = lines[one]
    lines[one] = chance.choice([b"", line * 2, line.rstrip(), lines[other], lines[other] + line])
    return b"".join(lines[: one + 1] if chance.random() < 0.1 else lines)
