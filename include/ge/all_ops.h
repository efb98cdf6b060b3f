// A class for each graph operator, with chained setters named after its arguments.
#ifndef GE_ALL_OPS_H
#define GE_ALL_OPS_H

#include "operator.h"

#define GE_OP(Type)                 \
  private:                          \
    using Self = Type;              \
                                    \
  public:                           \
    Type() : Operator("", #Type) {} \
    explicit Type(const detail::Text &name) : Operator(name, #Type) {}

#define GE_INPUT(x)                                                                          \
    template <class... Output> Self &set_input_##x(const Operator &source, Output... output) \
    {                                                                                        \
        SetInput(#x, source, output...);                                                     \
        return *this;                                                                        \
    }                                                                                        \
    Self &set_input_##x##_by_name(const Operator &source, const char *output)                \
    {                                                                                        \
        return set_input_##x(source, output);                                                \
    }                                                                                        \
    TensorDesc get_input_desc_##x() const                                                    \
    {                                                                                        \
        return GetInputDesc(#x);                                                             \
    }                                                                                        \
    graphStatus update_input_desc_##x(const TensorDesc &desc)                                \
    {                                                                                        \
        return UpdateInputDesc(#x, desc);                                                    \
    }

#define GE_OUTPUT(y)                                           \
    TensorDesc get_output_desc_##y() const                     \
    {                                                          \
        return GetOutputDesc(#y);                              \
    }                                                          \
    graphStatus update_output_desc_##y(const TensorDesc &desc) \
    {                                                          \
        return UpdateOutputDesc(#y, desc);                     \
    }

#define GE_ATTR(Type, name)                  \
    Self &set_attr_##name(const Type &given) \
    {                                        \
        SetAttr(#name, given);               \
        return *this;                        \
    }

#define GE_BINARY(Type) GE_OP(Type) GE_INPUT(x1) GE_INPUT(x2) GE_OUTPUT(y)

namespace ge
{
namespace op
{

// clang-format off
struct Data : Operator { GE_OP(Data) GE_INPUT(x) GE_OUTPUT(y) GE_ATTR(int64_t, index) };
struct Const : Operator { GE_OP(Const) GE_OUTPUT(y) GE_ATTR(Tensor, value) };
struct Constant : Operator { GE_OP(Constant) GE_OUTPUT(y) GE_ATTR(Tensor, value) };

struct Add : Operator { GE_BINARY(Add) };
struct AddV2 : Operator { GE_BINARY(AddV2) };
struct Sub : Operator { GE_BINARY(Sub) };
struct Mul : Operator { GE_BINARY(Mul) };
struct MulNoNan : Operator { GE_BINARY(MulNoNan) };
struct RealDiv : Operator { GE_BINARY(RealDiv) };

struct Cast : Operator { GE_OP(Cast) GE_INPUT(x) GE_OUTPUT(y) GE_ATTR(int64_t, dst_type) };
struct Identity : Operator { GE_OP(Identity) GE_INPUT(x) GE_OUTPUT(y) };
struct TensorRedirect : Operator { GE_OP(TensorRedirect) GE_INPUT(x) GE_OUTPUT(output_x) };

struct Cumsum : Operator {
    GE_OP(Cumsum) GE_INPUT(x) GE_INPUT(axis) GE_OUTPUT(y)
    GE_ATTR(bool, exclusive) GE_ATTR(bool, reverse)
};

struct GatherV2 : Operator {
    GE_OP(GatherV2) GE_INPUT(x) GE_INPUT(indices) GE_INPUT(axis) GE_OUTPUT(y)
    GE_ATTR(int64_t, batch_dims) GE_ATTR(bool, is_preprocessed) GE_ATTR(bool, negative_index_support)
};

struct MapIndex : Operator {
    GE_OP(MapIndex) GE_INPUT(x) GE_INPUT(data_seq) GE_INPUT(level_index) GE_OUTPUT(y)
    GE_ATTR(bool, transpose)
};

struct RotaryPositionEmbedding : Operator {
    GE_OP(RotaryPositionEmbedding) GE_INPUT(x) GE_INPUT(cos) GE_INPUT(sin) GE_INPUT(rotate)
    GE_OUTPUT(y) GE_ATTR(int64_t, mode)
};
// clang-format on

} // namespace op
} // namespace ge

#undef GE_OP
#undef GE_INPUT
#undef GE_OUTPUT
#undef GE_ATTR
#undef GE_BINARY

#endif
