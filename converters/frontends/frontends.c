#include "converters/frontends/frontends.h"

#include "common/directive.h"
#include "converters/spirv/tools.h"

bool source_text(struct span *text, struct error *error)
{
    *text = text_without_bom(*text);
    /* A C string is often passed with its terminator. */
    if (text->size && !text->data[text->size - 1])
        text->size--;
    return !memchr(text->data, 0, text->size) ||
           error_set(error, SHC_ERROR_INVALID,
                     "the text has NUL bytes, so it is binary or UTF-16: save it as UTF-8");
}

/* The assembler ends a comment only at LF, so it would read none of a file that has CR alone. */
static bool assemble(struct span text, struct buffer *module, struct error *error)
{
    if (memchr(text.data, '\n', text.size))
        return spirv_assemble(text, module, error);
    struct buffer copy = {};
    buffer_append(&copy, text.data, text.size);
    for (size_t i = 0; i < copy.size; i++)
        copy.data[i] = copy.data[i] == '\r' ? '\n' : copy.data[i];
    const bool assembled = copy.failed ? error_out_of_memory(error)
                                       : spirv_assemble(buffer_span(&copy), module, error);
    buffer_free(&copy);
    return assembled;
}

bool frontend_compile(const shc_request *request, struct span input, struct buffer *module,
                      struct error *error)
{
    if (request->language == SHC_LANGUAGE_DXBC)
        return dxbc_compile(request, input, module, error);
    if (!source_text(&input, error))
        return false;
    return request->language == SHC_LANGUAGE_SPIRV_ASSEMBLY
               ? assemble(input, module, error)
               : source_compile(request, input, module, error);
}
