// Operators: the nodes of a graph while a program builds it. They only record what they are told;
// the C API judges it when the graph is added to a Session.
#ifndef GE_OPERATOR_H
#define GE_OPERATOR_H

#include "tensor.h"

#include <atomic>
#include <list>
#include <type_traits>

namespace ge
{
namespace detail
{

struct Node;

struct Link {
    const Node *node;
    std::string output; // by name or, if that is empty, by
    size_t index;
};

struct Attribute {
    toprope_attr_kind kind;
    int64_t integer;
    double real;
    std::string text;
    std::vector<int64_t> ints;
};

struct Node {
    std::string name, type;
    std::map<std::string, Link> inputs;
    std::map<std::string, Attribute> attrs;
    std::map<std::string, TensorDesc> input_descs, output_descs;
    std::vector<Tensor> value; // a constant's, once it is set
};

inline TensorDesc DescOfData(const Node &data)
{
    const auto &descs = data.input_descs.empty() ? data.output_descs : data.input_descs;
    return descs.empty() ? TensorDesc(Shape({UNKNOWN_DIM_NUM}), FORMAT_ND, DT_UNDEFINED)
                         : descs.begin()->second;
}

// Nodes that are connected live and die together. So a cycle leaks nothing, and a long chain is
// freed without recursion.
struct Family {
    std::list<Node> nodes;
    std::shared_ptr<Family> heir; // which took these nodes over
};

inline std::shared_ptr<Family> Living(std::shared_ptr<Family> family)
{
    while (family->heir)
        family = family->heir;
    return family;
}

// The larger takes over the smaller, which keeps lines of heirs short.
inline void Unite(const std::shared_ptr<Family> &a, const std::shared_ptr<Family> &b)
{
    std::shared_ptr<Family> larger = Living(a);
    std::shared_ptr<Family> smaller = Living(b);
    if (larger == smaller)
        return;
    if (larger->nodes.size() < smaller->nodes.size())
        larger.swap(smaller);
    larger->nodes.splice(larger->nodes.end(), smaller->nodes);
    smaller->heir = larger;
}

inline std::string NewName(const std::string &type)
{
    static std::atomic<uint64_t> made(0);
    return type + "#" + std::to_string(made++);
}

class Builder;

} // namespace detail

// Copies of an Operator are the same node.
class Operator
{
  public:
    Operator() : Operator("", "") {}
    explicit Operator(const detail::Text &type) : Operator("", type) {}

    // The type is any name that `toprope ops` lists, or Data or Const.
    Operator(const detail::Text &name, const detail::Text &type)
        : family_(std::make_shared<detail::Family>())
    {
        family_->nodes.emplace_back();
        node_ = &family_->nodes.back();
        node_->name = name.empty() ? detail::NewName(type) : std::string(name);
        node_->type = type;
    }

    bool IsEmpty() const
    {
        return node_->type.empty();
    }
    std::string GetName() const
    {
        return node_->name;
    }
    std::string GetOpType() const
    {
        return node_->type;
    }

    graphStatus GetName(AscendString &name) const
    {
        name = node_->name.c_str();
        return GRAPH_SUCCESS;
    }

    graphStatus GetOpType(AscendString &type) const
    {
        type = node_->type.c_str();
        return GRAPH_SUCCESS;
    }

    Operator &SetInput(const detail::Text &input, const Operator &source)
    {
        return Connect(input, source, "", 0);
    }

    Operator &SetInput(const detail::Text &input, const Operator &source,
                       const detail::Text &output)
    {
        return Connect(input, source, output, 0);
    }

    template <class Index, class = typename std::enable_if<std::is_integral<Index>::value>::type>
    Operator &SetInput(const detail::Text &input, const Operator &source, Index output)
    {
        return Connect(input, source, "", static_cast<size_t>(output));
    }

    // Any integer, real, bool or DataType.
    template <class Number, class = typename std::enable_if<std::is_arithmetic<Number>::value ||
                                                            std::is_enum<Number>::value>::type>
    Operator &SetAttr(const detail::Text &name, Number value)
    {
        if (std::is_floating_point<Number>::value)
            return Set(name, {TOPROPE_ATTR_REAL, 0, static_cast<double>(value), "", {}});
        return Set(name, {TOPROPE_ATTR_INT, static_cast<int64_t>(value), 0, "", {}});
    }

    Operator &SetAttr(const detail::Text &name, const detail::Text &value)
    {
        return Set(name, {TOPROPE_ATTR_STRING, 0, 0, value, {}});
    }

    Operator &SetAttr(const detail::Text &name, const std::vector<int64_t> &value)
    {
        return Set(name, {TOPROPE_ATTR_INTS, 0, 0, "", value});
    }

    // Only a constant's "value" can be a tensor. It is copied: programs refill one Tensor for many.
    Operator &SetAttr(const detail::Text &name, const Tensor &value)
    {
        if (name == "value")
            node_->value = {value.Clone()};
        return Set(name, {TOPROPE_ATTR_OTHER, 0, 0, "", {}});
    }

    // A description binds only a Data operator. All other shapes and types are inferred.
    graphStatus UpdateInputDesc(const detail::Text &name, const TensorDesc &desc)
    {
        node_->input_descs[name] = desc;
        return GRAPH_SUCCESS;
    }

    graphStatus UpdateOutputDesc(const detail::Text &name, const TensorDesc &desc)
    {
        node_->output_descs[name] = desc;
        return GRAPH_SUCCESS;
    }

    TensorDesc GetInputDesc(const detail::Text &name) const
    {
        return Find(node_->input_descs, name);
    }
    TensorDesc GetOutputDesc(const detail::Text &name) const
    {
        return Find(node_->output_descs, name);
    }
    TensorDesc GetInputDescByName(const char *name) const
    {
        return GetInputDesc(name);
    }
    TensorDesc GetOutputDescByName(const char *name) const
    {
        return GetOutputDesc(name);
    }

  private:
    friend class detail::Builder;

    // A Data operator's input and output are one tensor. It is open until it is described, so that
    // a program which only changes its format does not bind it to a scalar.
    TensorDesc Find(const std::map<std::string, TensorDesc> &descs, const std::string &name) const
    {
        auto found = descs.find(name);
        if (found != descs.end())
            return found->second;
        return node_->type == "Data" ? detail::DescOfData(*node_) : TensorDesc();
    }

    Operator &Connect(const std::string &input, const Operator &source, const std::string &output,
                      size_t index)
    {
        detail::Unite(family_, source.family_);
        node_->inputs[input] = {source.node_, output, index};
        return *this;
    }

    Operator &Set(const std::string &name, const detail::Attribute &attribute)
    {
        node_->attrs[name] = attribute;
        return *this;
    }

    std::shared_ptr<detail::Family> family_;
    detail::Node *node_;
};

class OperatorFactory
{
  public:
    static Operator CreateOperator(const detail::Text &name, const detail::Text &type)
    {
        return Operator(name, type);
    }
};

} // namespace ge

#endif
