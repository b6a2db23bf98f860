"""Shows that the differential test fails when any one clause of the key rule is broken.

    break_clauses.py write SOURCE_FOLDER   prints the rule with a switch at each clause
    break_clauses.py run PROGRAM           runs the test, linked with that, once for each switch
"""
import os
import subprocess
import sys

# For each file: the clause, its expression, and what a careless rule would have there.
CLAUSES = {
    "reduce.h": [
        ("other stages' entries are dropped", "!for_this_stage(rule, entry[0])", "entry[0] = 0"),
        ("an input without effect can contradict", "reason != REASON_AS_DECLARED", "1"),
    ],
    "sieve.c": [
        ("the sieve passes pseudo-sets", "set | binding", "binding"),
        ("the sieve passes pseudo-bindings", "is_declared | is_pseudo", "is_declared | set"),
    ],
    "reduce.c": [
        ("contradictions are refused", "memcmp(entry, last, shape->size) != 0", "0"),
    ],
    "normalize.c": [
        ("options count for their targets", "row->scope & rule->scope", "row->scope == rule->scope"),
        ("options count for their stages", "row->stages >> rule->stage & 1", "row->stages == STAGES_ALL"),
        ("only the default is dropped", "option.value == row->fallback", "!option.value || option.value == row->fallback"),
        ("the later of two options counts", "seen[id / 64] & bit", "0"),
        ("options count with what they need", "need && !rule_has(rule, need)", "need && (need < OPTION_LIMIT || !rule_has(rule, need))"),
        ("the output mask counts where declared", "~rule->summary->output_locations", "~1U"),
        ("capturing counts", "rule_has(rule, SHC_OPTION_CAPTURE_OUTPUT_TO_BUFFER)", "0"),
        ("a vertex kernel captures", "rule_has(rule, SHC_OPTION_VERTEX_FOR_TESSELLATION)", "0"),
        ("a dispatch base takes parameters", "rule_has(rule, SHC_OPTION_DISPATCH_BASE)", "0"),
        ("raw input takes levels", "rule_has(rule, SHC_OPTION_RAW_BUFFER_TESE_INPUT)", "0"),
        ("buffer lengths count", "module & MODULE_TAKES_ARRAY_LENGTH", "0"),
        ("swizzles count", "module & MODULE_USES_TEXTURE", "0"),
        ("the point size counts", "module & MODULE_USES_POINT_SIZE", "0"),
        ("the depth output counts", "module & MODULE_HAS_FRAG_DEPTH", "0"),
        ("the stencil output counts", "module & MODULE_HAS_STENCIL_REF", "0"),
    ],
    "relevance.c": [
        ("unused remaps count", "!resource", "!resource || !(resource->value & RESOURCE_USED)"),
        ("HLSL's sampler registers count", "rule->scope != FOR_HLSL", "1"),
        ("semantics and edits count", "lists[tag].scope & rule->scope", "0"),
    ],
    "resources.c": [
        ("used resources count", "resource->value & RESOURCE_USED", "resource->value & RESOURCE_BUFFER"),
        ("forced resources count", "forced && has_set(rule->buffered_sets, set)", "0"),
        ("pseudo-sets count", "set != SHC_SET_PUSH_CONSTANTS", "0"),
        ("a set's swizzle buffer counts", "rule_has(rule, NEED_SWIZZLING)", "0"),
        ("a set's size buffer counts", "binding == SHC_BINDING_BUFFER_SIZE_BUFFER", "0"),
        ("a set's argument buffer counts", "binding == SHC_BINDING_ARGUMENT_BUFFER;", "0"),
        ("a runtime array's count counts", "flags & RESOURCE_RUNTIME_ARRAY", "0"),
        ("a length's texture index counts", "rule_has(rule, NEED_ARRAY_LENGTH) && has_set(rule->buffered_sets, entry->set)", "0"),
        ("padding counts", "!is_padding(rule, entry)", "1"),
        ("padding counts by its own type", "flags |= claimed_kinds(entry)", "0"),
        ("a missing entry keeps its set", "missing[set]", "0"),
        ("overlapping padding keeps its order", "!overlaps || as_given", "1"),
        ("padding can be contradicted", "!check_twins(rule, &kept)", "0"),
        ("separate samplers count", "RESOURCE_TEXTURE | RESOURCE_SAMPLER", "RESOURCE_TEXTURE"),
        ("parameters stand at set 0", "rule->summary->flags & MODULE_PASSES_DESCRIPTORS", "0"),
        ("inline blocks count", "in_argument_buffer(rule, entry->set, entry->binding) ?", "0"),
        ("used dynamic buffers count", "in_argument_buffer(rule, entry->set, entry->binding) & RESOURCE_BUFFER", "0"),
        ("any dynamic buffer counts", "rule_has(rule, NEED_DYNAMIC_BUFFER)", "0"),
        ("discrete sets count", "sets | parameters);", "0"),
        ("device sets count", "(sets | parameters) & ~discrete", "0"),
        ("forced sets count", "rule->summary->declared_sets", "rule->summary->used_sets"),
    ],
    "interface.c": [
        ("inputs in a buffer count", "reads_buffer(rule) ||", "0"),
        ("tessellation's builtins count", "is_tessellation(rule) && entry->builtin", "0"),
        ("far locations count", "entry->location < SUMMARY_LOCATIONS ? rule->summary->input_width[entry->location] : 1",
         "entry->location < SUMMARY_LOCATIONS ? rule->summary->input_width[entry->location] : 0"),
        ("unsigned formats count", "entry->format == SHC_FORMAT_ANY16", "1"),
        ("wider inputs count", "entry->vecsize > width", "0"),
        ("captured outputs count", "rule_has(rule, NEED_CAPTURE)", "0"),
    ],
    "summary.c": [
        ("push constants are a resource", "storage == SpvStorageClassPushConstant", "0"),
        ("group decorations place resources", "group.set", "0"),
        ("image atomics take a buffer", "scan->has_image_atomics)", "0"),
        ("inputs span their locations", "first + MAX(type->extent, 1)", "first + 1"),
        ("the narrowest input counts", "MIN(*narrowest, width)", "MAX(*narrowest, width)"),
    ],
}


def switch(number, text, expression, careless):
    """A closing ; ) ? or || on an expression only makes it unique in its file."""
    if text.count(expression) != 1:
        sys.exit(f"the rule has {text.count(expression)} of: {expression}")
    core = expression.rstrip(";?| ")
    while core.count(")") > core.count("("):
        core = core[:-1]
    return text.replace(expression, f"(broken == {number} ? ({careless}) : ({core})){expression[len(core):]}")


def write(folder):
    print('#pragma GCC diagnostic ignored "-Wconversion"\n#pragma GCC diagnostic ignored "-Wsign-conversion"')
    print("#define sieve_avx2 sieve_plain")
    print("#include <stdlib.h>\nstatic int broken;\n"
          '__attribute__((constructor)) static void choose(void) { broken = atoi(getenv("BROKEN_CLAUSE")); }')
    number = 0
    for name, clauses in CLAUSES.items():
        with open(os.path.join(folder, "common/request", name), encoding="utf-8") as file:
            text = file.read()
        for _, expression, careless in clauses:
            number += 1
            text = switch(number, text, expression, careless)
        print(text)


def passes(program, number, long):
    settings = {"BROKEN_CLAUSE": str(number), "CK_RUN_CASE": "own", "SHADERCACHE_TEST_LONG": long}
    return subprocess.run([program], env=os.environ | settings, capture_output=True, check=False).returncode == 0


def run(program):
    if not passes(program, 0, "0"):
        sys.exit("the test fails with the rule whole")
    names = [clause[0] for clauses in CLAUSES.values() for clause in clauses]
    missed = 0
    for number, name in enumerate(names, 1):
        unnoticed = passes(program, number, "0") and passes(program, number, "1")
        print("MISSED" if unnoticed else "caught", name, flush=True)
        missed += unnoticed
    print(f"{len(names) - missed} of {len(names)} broken clauses caught")
    sys.exit(1 if missed else 0)


{"write": write, "run": run}[sys.argv[1]](sys.argv[2])
