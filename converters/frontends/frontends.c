#include "converters/frontends/frontends.h"

#include "common/directive.h"
#include "converters/spirv/tools.h"

bool source_text(struct span *text, struct error *error)
{
    *text = text_without_bom(*text);
    return !memchr(text->data, 0, text->size) ||
           error_set(error, SHC_ERROR_INVALID,
                     "the text has NUL bytes, so it is binary or UTF-16: save it as UTF-8");
}

bool frontend_compile(const shc_request *request, struct span input, struct buffer *module,
                      struct error *error)
{
    if (request->language == SHC_LANGUAGE_DXBC)
        return dxbc_compile(request, input, module, error);
    if (!source_text(&input, error))
        return false;
    return request->language == SHC_LANGUAGE_SPIRV_ASSEMBLY
               ? spirv_assemble(input, module, error)
               : source_compile(request, input, module, error);
}
