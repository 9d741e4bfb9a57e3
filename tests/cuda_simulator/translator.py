"""Translates the PTX that LLVM writes to C++, and compiles it: `python translator.py FILE.ptx`.

An instruction that `instructions.h` lacks is an error of the C++ compiler, which names it.
"""

import re
import subprocess
import sys
from pathlib import Path

TYPE = re.compile(r"[usb](8|16|32|64)|b?f16(x2)?|f32|f64|pred")
ARRAY = re.compile(r"\.[bufs](\d+)\s+([\w$]+)\[(\d*)\](\s*=\s*\{[^}]*\})?")
KERNEL = re.compile(r"\.entry ([\w$]+)\(.*?^\{\n(.*?)^\}\n(?=\s*(?:\.visible|\Z))", re.S | re.M)
STATEMENT = re.compile(r"\s*([{}]|[\w$]+:|[^;]+;)")
DIRECTIONS = {"rz": "FE_TOWARDZERO", "rm": "FE_DOWNWARD", "rp": "FE_UPWARD"}
WITHOUT_EFFECT = {"rn", "approx", "full", "ftz", "lo", "to", "global", "local", "shared", "const"}
REPEATS = "++repeats[__COUNTER__ - first_access]"
MOST_SHARED_BYTES = 232448


def name(text):
    return "discarded" if text == "_" else text.replace("%", "register_")


def operand(text):
    if text.startswith("!"):
        return f"Register(!{name(text[1:])}.bits)"
    if special := re.fullmatch(r"%(n?tid\.[xyz]|n?ctaid\.[xyz]|laneid)", text):
        return f"Register(thread.{special[1]})"
    if parameter := re.search(r"_param_(\d+)$", text):
        return f"Register(parameters[{parameter[1]}])"
    if re.match(r"0[fFdD][0-9A-F]{8}", text):
        return f"Register(0x{text[2:]}ull)"
    if re.match(r"-?\d", text):
        return f"Register({text.rstrip('U')}ull)"
    return f"Register({name(text)})"  # An array gives its address.


def items(vector):
    return [each.strip() for each in vector.strip("{}").split(",")]


class Instruction:
    def __init__(self, mnemonic, operands):
        self.mnemonic, self.operands = mnemonic, operands
        self.opcode, *rest = mnemonic.split(".")
        self.types = [each for each in rest if TYPE.fullmatch(each)]
        self.modifiers = [each for each in rest if each not in self.types]

    @property
    def bits(self):
        return int(re.sub(r"\D", "", self.types[-1]))

    def translate(self):
        if self.opcode in ("ret", "exit"):
            return "return;"
        if self.opcode == "trap":
            return "thread.global(0, 1, true, 0); return;"
        if self.opcode == "bra":
            return f"goto {self.operands[0]};"
        if self.opcode in ("bar", "barrier"):
            return (
                "thread.exchange(0, 0);" if "warp" in self.modifiers else "thread.wait_for_block();"
            )
        if self.opcode in ("ld", "st"):
            return self._access()
        if self.opcode == "shfl":
            return self._shuffle()
        if self.opcode == "mov" and any(each.startswith("{") for each in self.operands):
            return self._repack()
        return self._on_halves() if self.types[0].endswith("x2") else self._call()

    def _call(self):
        if self.opcode == "setp" and self.modifiers[-1] in ("and", "or", "xor"):
            return self._combine_comparison()
        variant = [each for each in self.modifiers if each not in {*WITHOUT_EFFECT, *DIRECTIONS}]
        function = "_".join([self.opcode, *variant])
        function += "_" * (function in ("and", "or", "xor", "not"))
        result, *arguments = self.operands
        call = f"ptx::{function}<{', '.join(self.types)}>({', '.join(map(operand, arguments))})"
        directions = [DIRECTIONS[each] for each in self.modifiers if each in DIRECTIONS]
        if directions:  # The result is volatile, so that it is computed while the direction holds.
            found = (
                f"Rounding rounding({directions[0]}); volatile u64 found = Register({call}).bits;"
            )
            return f"{found} {name(result)} = found;"
        count = "++*thread.multiply_adds;" if self.opcode == "fma" else ""
        return f"{name(result)} = {call}; {count}"

    def _combine_comparison(self):
        result, a, b, other = self.operands
        comparison = Instruction(f"setp.{self.modifiers[0]}.{self.types[0]}", ["holds", a, b])
        combination = Instruction(f"{self.modifiers[-1]}.pred", [result, "holds", other])
        return f"Register holds; {comparison.translate()} {combination.translate()}"

    def _access(self):
        is_store = self.opcode == "st"
        place, values = self.operands if is_store else self.operands[::-1]
        base, _, offset = place.strip("[]").partition("+")
        values = items(values)
        address = f"{operand(base)}.bits + {offset or 0}"
        if "global" in self.modifiers:
            size = self.bits // 8 * len(values)
            address = f"thread.global({address}, {size}, {int(is_store)}, {REPEATS})"
        steps = (
            f"data[{n}] = {operand(each)}.bits;" if is_store else f"{name(each)} = data[{n}];"
            for n, each in enumerate(values)
        )
        element = f"{'s' if self.types[-1][0] == 's' else 'u'}{self.bits}"
        return f"auto data = ({element} *)({address}); {' '.join(steps)}"

    def _repack(self):
        result, source = self.operands
        parts = items(result if result.startswith("{") else source)
        width = self.bits // len(parts)
        if result.startswith("{"):
            whole = f"u64 whole = {operand(source)}.bits;"
            steps = (
                f"{name(each)} = u{width}(whole >> {width * n});" for n, each in enumerate(parts)
            )
            return " ".join([whole, *steps])
        terms = (
            f"u64(u{width}({operand(each)}.bits)) << {width * n}" for n, each in enumerate(parts)
        )
        return f"{name(result)} = {' | '.join(terms)};"

    def _shuffle(self):
        result, _, is_within = self.operands[0].partition("|")
        arguments = ", ".join(map(operand, self.operands[1:4]))
        mode, flag = self.modifiers[1][0], name(is_within or "_")
        return f"{name(result)} = ptx::shuffle(thread, '{mode}', {arguments}, {flag});"

    def _on_halves(self):
        """An instruction on a pair of 16-bit floats is the plain one, twice."""
        mnemonic, (result, *sources) = self.mnemonic.replace("x2", ""), self.operands
        results = result.split("|") if self.opcode == "setp" else ["low", "high"]
        code = "Register low, high;"
        for half, each in enumerate(results):
            if self.opcode == "cvt":
                arguments = [sources[1 - half]]
            else:
                arguments = [f"u16({operand(source)}.bits >> {16 * half})" for source in sources]
            code += f" {{ {Instruction(mnemonic, [each, *arguments]).translate()} }}"
        return (
            code
            if self.opcode == "setp"
            else f"{code} {name(result)} = low.bits | high.bits << 16;"
        )


def array(declaration, storage):
    bits, symbol, size, values = ARRAY.search(declaration).groups()
    size = size or MOST_SHARED_BYTES
    return f"alignas(128) {storage} u{bits} {symbol}[{size}]{values or ''};"


def registers(declaration):
    names = []
    for each in items(declaration.split(None, 2)[2]):
        stem, _, count = each.rstrip(">").partition("<")
        names += [f"{stem}{n}" for n in range(int(count))] if count else [stem]
    return f"Register {', '.join(map(name, names))};"


def statement(text):
    if text in ("{", "}"):
        return text
    if text.endswith(":"):
        return f"{text};"
    text = text.removesuffix(";")
    if text.startswith(".reg"):
        return registers(text)
    if text.startswith((".local", ".shared")):
        return array(text, "static" if text.startswith(".shared") else "")
    if text.startswith("."):
        return ""
    negation, guard, mnemonic, rest = re.match(r"(?:@(!?)(\S+)\s+)?(\S+)(.*)", text, re.S).groups()
    operands = [each.strip() for each in re.findall(r"\s*(\{[^}]*\}|[^,]+)", rest)]
    code = f"{{ {Instruction(mnemonic, operands).translate()} }}"
    return f"if ({negation}{name(guard)}.bits) {code}" if guard else code


def translate(ptx):
    ptx = re.sub(r"//.*", "", ptx)
    yield '#include "instructions.h"'
    for declaration in re.findall(
        r"^(?:\.visible )?\.(?:extern|global|shared|const) [^;]*", ptx, re.M
    ):
        yield array(declaration, "static")
    for symbol, body in KERNEL.findall(ptx):
        if re.search(r"\b(bar|barrier|shfl)\.", body):
            yield f'extern "C" {{ bool waits_{symbol}; }}'
        yield f'extern "C" void kernel_{symbol}(const Thread &thread, void **parameters) {{'
        yield "Register discarded; constexpr int first_access = __COUNTER__;"
        yield f"u32 repeats[{body.count('.global') + 1}] = {{}};"
        yield from map(statement, STATEMENT.findall(body))
        yield "}"


def main():
    ptx = Path(sys.argv[1])
    source, library = ptx.with_suffix(".cc"), ptx.with_suffix(".so")
    source.write_text("\n".join(translate(ptx.read_text())))
    semantics = ["-fwrapv", "-frounding-math", "-ffp-contract=off", "-fno-strict-aliasing"]
    command = ["g++", "-std=c++17", "-w", "-Og", "-march=native", "-shared", "-fPIC", *semantics]
    sys.exit(subprocess.call([*command, "-I", Path(__file__).parent, source, "-o", library]))


if __name__ == "__main__":
    main()
