#include "compiler/names.h"

#include <string.h>

#include "compiler/schema.h"

static const char c_keywords[] =
    " auto break case char const continue default do double else enum extern float for goto if"
    " inline int long register restrict return short signed sizeof static struct switch typedef"
    " typeof typeof_unqual union unsigned void volatile while _Alignas _Alignof _Atomic _BitInt"
    " _Bool _Complex _Decimal128 _Decimal32 _Decimal64 _Float128 _Float16 _Float32 _Float64"
    " _Generic _Imaginary _Noreturn _Pragma _Static_assert _Thread_local ";

static const char cpp_keywords[] =
    " alignas alignof and and_eq asm bitand bitor bool catch char16_t char32_t char8_t class"
    " co_await co_return co_yield compl concept const_cast consteval constexpr constinit"
    " decltype delete dynamic_cast explicit export false friend mutable namespace new noexcept"
    " not not_eq nullptr operator or or_eq private protected public reinterpret_cast requires"
    " static_assert static_cast template this thread_local throw true try typeid typename using"
    " virtual wchar_t xor xor_eq ";

/* Those that C, C++ and the patterns below do not cover. */
static const char glsl_keywords[] =
    " active atomic_uint attribute buffer cast centroid coherent common demote devicecoherent"
    " discard external filter fixed flat fvec2 fvec3 fvec4 half highp hvec2 hvec3 hvec4 in inout"
    " input interface invariant layout lowp mediump noinline nonprivate nonuniformEXT"
    " noperspective out output partition patch precise precision queuefamilycoherent readonly"
    " resource sample sampler sampler3DRect samplerExternalOES samplerShadow shadercallcoherent"
    " shared smooth subgroupcoherent subroutine superp uniform varying workgroupcoherent"
    " writeonly float32_t float64_t int32_t uint32_t VULKAN"
    " pervertexEXT pervertexNV perprimitiveEXT taskPayloadSharedEXT accelerationStructureEXT"
    " rayQueryEXT rayPayloadEXT rayPayloadInEXT hitAttributeEXT callableDataEXT callableDataInEXT ";

static const char header_names[] =
    " NULL offsetof size_t ptrdiff_t max_align_t intptr_t uintptr_t intmax_t uintmax_t linux unix ";

size_t lg_word_length(const char *text)
{
    const char *end = text;
    while ((*end >= 'a' && *end <= 'z') || (*end >= 'A' && *end <= 'Z') ||
           (*end >= '0' && *end <= '9') || *end == '_')
        end++;
    return (size_t)(end - text);
}

bool lg_is_identifier(const char *name)
{
    return name[0] && !(name[0] >= '0' && name[0] <= '9') && !name[lg_word_length(name)];
}

static bool is_length(char digit)
{
    return digit >= '1' && digit <= '4';
}

bool lg_is_vector_name(const char *name, const char *stems)
{
    size_t length = strlen(name);
    if (length < 2 || !is_length(name[--length]))
        return false;
    if (length > 2 && name[length - 1] == 'x' && is_length(name[length - 2]))
        length -= 2;
    char stem[LG_MAX_NAME];
    lg_text text = lg_text_over(stem, sizeof stem);
    lg_text_append(&text, name, length);
    return lg_is_among(stem, stems);
}

/* Samplers, textures, images and subpass inputs: usampler2DArray and its hundreds of kin. */
static bool is_opaque_type(const char *name)
{
    static const char *const scalars[] = {"", "i", "u", "f16", "i64", "u64"};
    static const char *const families[] = {"sampler", "texture", "image"};
    static const char shapes[] = " 1D 2D 3D Cube 2DRect 1DArray 2DArray CubeArray Buffer 2DMS"
                                 " 2DMSArray 1DShadow 2DShadow CubeShadow 2DRectShadow"
                                 " 1DArrayShadow 2DArrayShadow CubeArrayShadow ";
    for (size_t i = 0; i < LG_COUNT(scalars); i++) {
        const char *rest = lg_after(name, scalars[i]);
        if (rest && lg_is_among(rest, " subpassInput subpassInputMS "))
            return true;
        for (size_t j = 0; rest && j < LG_COUNT(families); j++) {
            const char *shape = lg_after(rest, families[j]);
            if (shape && lg_is_among(shape, shapes))
                return true;
        }
    }
    return false;
}

/* With the sized spellings that extensions add, such as f32mat4 and u32vec2. */
static bool is_basic_type(const char *name)
{
    lg_basic basic;
    const bool is_sized = lg_after(name, "f32") || lg_after(name, "f64") || lg_after(name, "i32") ||
                          lg_after(name, "u32");
    const char *shape = is_sized ? name + 3 : "";
    return lg_basic_parse(lg_after(shape, "vec") || lg_after(shape, "mat") ? shape : name, &basic);
}

/* The macros of stdint.h, such as UINT_FAST8_MAX. */
static bool is_integer_limit(const char *name)
{
    static const char types[] = " INT8 INT16 INT32 INT64 INT_FAST8 INT_FAST16 INT_FAST32 INT_FAST64"
                                " INT_LEAST8 INT_LEAST16 INT_LEAST32 INT_LEAST64 INTPTR INTMAX"
                                " PTRDIFF SIZE WCHAR WINT SIG_ATOMIC ";
    const char *limit = strrchr(name, '_');
    if (!limit || !lg_is_among(limit, " _MIN _MAX _WIDTH ") || strcmp(name, "SIZE_MIN") == 0)
        return false;
    char type[16];
    lg_text text = lg_text_over(type, sizeof type);
    name += lg_after(name, "UINT") != NULL;
    lg_text_append(&text, name, (size_t)(limit - name));
    return lg_is_among(type, types);
}

const char *lg_name_problem(const char *name)
{
    if (!lg_is_identifier(name))
        return "is not a name; use letters, digits and _, and no digit first";
    if (strlen(name) > LG_MAX_NAME)
        return "is longer than 128 characters; shorten it";
    if (lg_is_among(name, c_keywords))
        return "is a keyword in C; choose another name";
    if (lg_is_among(name, cpp_keywords))
        return "is a keyword in C++; choose another name";
    if (lg_is_among(name, glsl_keywords) || is_basic_type(name) || is_opaque_type(name))
        return "is a keyword in GLSL; choose another name";
    if (lg_is_among(name, header_names) || is_integer_limit(name))
        return "is defined by C compilers or their headers; choose another name";
    if (lg_after(name, "gl_") || lg_after(name, "GL_") || lg_after(name, "__"))
        return "starts like the compiler's own names (gl_, GL_, __); choose another name";
    return NULL;
}
