"""Prints the tables that grammar.h declares, from spirv.core.grammar.json."""
import json
import sys

# Extensions that add no opcode or enumerant, so the core grammar never names them.
UNLISTED_EXTENSIONS = {
    "SPV_AMD_gcn_shader",
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_int16",
    "SPV_AMD_shader_trinary_minmax",
    "SPV_KHR_non_semantic_info",
}
SPECIAL_KINDS = {
    "LiteralString": "STRING",
    "LiteralContextDependentNumber": "NUMBER",
    "LiteralSpecConstantOpInteger": "OPCODE",
    "PairLiteralIntegerIdRef": "CASE",
    "PairIdRefLiteralInteger": "ID_AND_LITERAL",
    "PairIdRefIdRef": "TWO_IDS",
    # A new source language changes nothing about a module's meaning.
    "SourceLanguage": "LITERAL",
}
# The structure check looks at what these declare.
ALWAYS_WALKED = {"OpExtension", "OpExtInstImport", "OpTypeInt"}
SHORT_WORDS = 8
CATEGORIES = {"Id": "ID", "Literal": "LITERAL", "ValueEnum": "ENUM", "BitEnum": "MASK"}
QUANTIFIERS = {None: "ONE", "?": "OPTIONAL", "*": "ANY"}

with open(sys.argv[1], encoding="utf-8") as file:
    grammar = json.load(file)
kinds = {kind["kind"]: kind for kind in grammar["operand_kinds"]}
enums = [name for name, kind in kinds.items() if "enumerants" in kind]
patterns = []
pattern_starts = {}
extensions = set(UNLISTED_EXTENSIONS)


def form(operand):
    name = operand["kind"]
    return SPECIAL_KINDS.get(name) or CATEGORIES[kinds[name]["category"]]


def add_pattern(operands):
    rows = tuple(
        f"{{SPIRV_FORM_{form(o)}, SPIRV_{QUANTIFIERS[o.get('quantifier')]}, "
        f"{enums.index(o['kind']) if o['kind'] in enums else 0}}}"
        for o in operands
    )
    if rows not in pattern_starts:
        pattern_starts[rows] = len(patterns)
        patterns.extend(rows + ("{SPIRV_FORM_END, SPIRV_ONE, 0}",))
    return pattern_starts[rows]


def plain_values(kind):
    """How many values from 0 up are all known and take no parameters."""
    plain = {int(str(e["value"]), 0) for e in kind["enumerants"] if "parameters" not in e}
    count = 0
    while count in plain:
        count = count * 2 if count and kind["category"] == "BitEnum" else count + 1
    return count


def short_form(operands):
    """The fields of struct spirv_short_form."""
    length, shortest, ids, guard_at, guard_max = 1, 1, 0, 0, 0xFFFFFFFF
    for operand in operands:
        kind, quantifier = form(operand), operand.get("quantifier")
        shortest += not quantifier
        words = 1
        if kind == "STRING" and operand is operands[-1] and not guard_at and not quantifier:
            words, guard_at, guard_max = SHORT_WORDS - length, SHORT_WORDS, 0x00FFFFFF
        elif kind in ("ENUM", "MASK") and not guard_at and not quantifier:
            guard_at, guard_max = length, plain_values(kinds[operand["kind"]]) - 1
        elif kind not in ("ID", "LITERAL", "NUMBER"):
            break
        elif quantifier == "*" or kind == "NUMBER":
            words = SHORT_WORDS - length
        if length + words > SHORT_WORDS or words < 1 or guard_max < 0:
            return "0"
        if kind == "ID" and operand["kind"] != "IdResult":
            ids |= (1 << words) - 1 << length
        length += words
    return f"{shortest}, {length}, {ids}, {guard_at}, {guard_max}U"


def opcode_row(instruction):
    operands = instruction.get("operands", [])
    names = [operand["kind"] for operand in operands]
    has_type, has_id = int("IdResultType" in names), int("IdResult" in names)
    short = "0" if instruction["opname"] in ALWAYS_WALKED else short_form(operands)
    return f"{{1, {has_type}, {has_id}, {add_pattern(operands[has_type + has_id :])}, {{{short}}}}}"


def print_table(declaration, rows):
    print(f"\n{declaration} = {{")
    print("".join(f"    {row},\n" for row in rows) + "};")


instructions = {}
for item in grammar["instructions"]:
    instructions.setdefault(item["opcode"], item)
    extensions.update(item.get("extensions", []))

enumerants, ranges = [], []
for name in enums:
    values = {}
    for item in kinds[name]["enumerants"]:
        values.setdefault(int(str(item["value"]), 0), add_pattern(item.get("parameters", [])))
        extensions.update(item.get("extensions", []))
    ranges.append(f"{{{len(enumerants)}, {len(values)}}}")
    enumerants += [f"{{{value}U, {values[value]}}}" for value in sorted(values)]

print('#include "converters/spirv/grammar.h"\n')
print(f"const uint32_t spirv_opcode_limit = {max(instructions) + 1};")
print(f"const uint32_t spirv_newest_version = "
      f"{grammar['major_version'] << 16 | grammar['minor_version'] << 8:#x};")
print_table("const struct spirv_shape spirv_shapes[]",
            [f"[{code}] = {opcode_row(item)}" for code, item in instructions.items()])
print_table("const struct spirv_opcode_name spirv_opcode_names[]",
            [f'{{{code}, "{item["opname"]}"}}' for code, item in instructions.items()] + ["{0, 0}"])
print_table("const struct spirv_pattern spirv_patterns[]", patterns)
print_table("const struct spirv_enumerant spirv_enumerants[]", enumerants)
print_table("const struct spirv_enum spirv_enums[]", ranges)
print_table("const char *const spirv_extensions[]", [f'"{e}"' for e in sorted(extensions)] + ["0"])
