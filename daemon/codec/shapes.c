/* This table is part of the stored format, so it is written out rather than taken from the
 * installed grammar. Where it is rough, or an opcode is newer, only the ratio suffers. */
#include "daemon/codec/shapes.h"

#include "common/util.h"

static const char *const shapes[] = {
    [2] = "w",        /* SourceContinued */
    [3] = "nniw",     /* Source */
    [4] = "w",        /* SourceExtension */
    [5] = "rw",       /* Name, which identifies its target better than the definition */
    [6] = "inw",      /* MemberName */
    [7] = "rw",       /* String */
    [8] = "in",       /* Line */
    [10] = "w",       /* Extension */
    [11] = "rw",      /* ExtInstImport */
    [12] = "irini",   /* ExtInst */
    [14] = "n",       /* MemoryModel */
    [15] = "niwwi",   /* EntryPoint, with a name such as "main" */
    [16] = "in",      /* ExecutionMode */
    [17] = "n",       /* Capability */
    [19] = "rn",      /* TypeVoid */
    [20] = "rn",      /* TypeBool */
    [21] = "rn",      /* TypeInt */
    [22] = "rn",      /* TypeFloat */
    [23] = "rin",     /* TypeVector */
    [24] = "rin",     /* TypeMatrix */
    [25] = "rin",     /* TypeImage */
    [26] = "rn",      /* TypeSampler */
    [27] = "ri",      /* TypeSampledImage */
    [28] = "ri",      /* TypeArray */
    [29] = "ri",      /* TypeRuntimeArray */
    [30] = "ri",      /* TypeStruct */
    [32] = "rni",     /* TypePointer */
    [33] = "ri",      /* TypeFunction */
    [43] = "irw",     /* Constant */
    [50] = "irw",     /* SpecConstant */
    [52] = "irni",    /* SpecConstantOp */
    [54] = "irni",    /* Function */
    [59] = "irni",    /* Variable */
    [61] = "irin",    /* Load */
    [62] = "iin",     /* Store */
    [63] = "iin",     /* CopyMemory */
    [68] = "irin",    /* ArrayLength */
    [71] = "in",      /* Decorate */
    [72] = "in",      /* MemberDecorate */
    [79] = "iriin",   /* VectorShuffle */
    [81] = "irin",    /* CompositeExtract */
    [82] = "iriin",   /* CompositeInsert */
    [87] = "iriini",  /* ImageSampleImplicitLod */
    [88] = "iriini",  /* ImageSampleExplicitLod */
    [89] = "iriiini", /* ImageSampleDrefImplicitLod */
    [90] = "iriiini", /* ImageSampleDrefExplicitLod */
    [95] = "iriini",  /* ImageFetch */
    [98] = "iriini",  /* ImageRead */
    [99] = "iiini",   /* ImageWrite */
    [246] = "iin",    /* LoopMerge */
    [247] = "in",     /* SelectionMerge */
    [248] = "r",      /* Label */
    [330] = "w",      /* ModuleProcessed */
};

const char *shape_of(uint32_t opcode)
{
    return opcode < ARRAY_SIZE(shapes) && shapes[opcode] ? shapes[opcode] : "iri";
}
