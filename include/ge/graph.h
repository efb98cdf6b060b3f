// A Graph, and its translation into calls of toprope/graph.h.
#ifndef GE_GRAPH_H
#define GE_GRAPH_H

#include "../toprope/graph.h"
#include "operator.h"

#include <set>
#include <utility>

namespace ge
{

// Copies of a Graph are the same graph.
class Graph
{
  public:
    Graph() = default;
    explicit Graph(const detail::Text &name)
    {
        state_->name = name;
    }
    std::string GetName() const
    {
        return state_->name;
    }
    bool IsValid() const
    {
        return !state_->inputs.empty() || !state_->outputs.empty();
    }

    // The feeds go to the Data operators among these, in the order of their `index`, and then in
    // this order.
    Graph &SetInputs(const std::vector<Operator> &inputs)
    {
        state_->inputs = inputs;
        return *this;
    }

    // Each operator's first output. With none, the outputs are the operators that nothing reads.
    Graph &SetOutputs(const std::vector<Operator> &outputs)
    {
        state_->outputs.clear();
        for (const Operator &output : outputs)
            state_->outputs.push_back({output, {0}});
        return *this;
    }

    Graph &SetOutputs(const std::vector<std::pair<Operator, std::vector<size_t>>> &outputs)
    {
        state_->outputs = outputs;
        return *this;
    }

    Graph &SetOutputs(std::initializer_list<Operator> outputs)
    {
        return SetOutputs(std::vector<Operator>(outputs));
    }

    // Only needed for an operator that is connected to no input or output.
    graphStatus AddOp(const Operator &op)
    {
        state_->others.push_back(op);
        return GRAPH_SUCCESS;
    }

    // Not in GE: writes the graph for Graphviz.
    inline graphStatus WriteDot(const detail::Text &path) const;

  private:
    friend class detail::Builder;
    struct State {
        std::string name;
        std::vector<Operator> inputs, others;
        std::vector<std::pair<Operator, std::vector<size_t>>> outputs;
    };
    std::shared_ptr<State> state_ = std::make_shared<State>();
};

namespace detail
{

struct Built {
    std::shared_ptr<toprope_graph> graph;
    size_t outputs;
};

// Stops at the first failure, whose status it keeps.
class Builder
{
  public:
    static aclError Build(const Graph &graph, Built &built)
    {
        const Graph::State &state = *graph.state_;
        Builder builder;
        if (!builder.Ok(toprope_graph_create(state.name.c_str(), &builder.graph_)))
            return builder.status_;
        built.graph.reset(builder.graph_, toprope_graph_destroy);
        std::vector<Link> outputs = Outputs(state);
        built.outputs = outputs.size();
        if (builder.AddInputs(state.inputs) && builder.AddSources(outputs))
            builder.AddOutputs(outputs);
        return builder.status_;
    }

  private:
    bool Ok(aclError status)
    {
        return (status_ = status) == ACL_SUCCESS;
    }
    static bool IsData(const Node &node)
    {
        return node.type == "Data";
    }
    static bool IsConstant(const Node &node)
    {
        return node.type == "Const" || node.type == "Constant";
    }

    static std::vector<Link> Outputs(const Graph::State &state)
    {
        std::vector<Link> outputs;
        for (const auto &output : state.outputs)
            for (size_t index : output.second.empty() ? std::vector<size_t>{0} : output.second)
                outputs.push_back({output.first.node_, "", index});
        std::set<const Family *> seen;
        for (const std::vector<Operator> *ops : {&state.inputs, &state.others})
            for (const Operator &op : *ops)
                if (state.outputs.empty() && seen.insert(Living(op.family_).get()).second)
                    AppendUnread(*Living(op.family_), outputs);
        return outputs;
    }

    static void AppendUnread(const Family &family, std::vector<Link> &outputs)
    {
        std::set<const Node *> read;
        for (const Node &node : family.nodes)
            for (const auto &input : node.inputs)
                read.insert(input.second.node);
        for (const Node &node : family.nodes)
            if (!read.count(&node) && !node.inputs.empty())
                outputs.push_back({&node, "", 0});
    }

    static int64_t FeedIndex(const Node *data)
    {
        auto index = data->attrs.find("index");
        return index == data->attrs.end() ? 0 : index->second.integer;
    }

    bool AddInputs(const std::vector<Operator> &inputs)
    {
        std::vector<const Node *> data;
        for (const Operator &input : inputs)
            if (IsData(*input.node_))
                data.push_back(input.node_);
        std::stable_sort(data.begin(), data.end(),
                         [](const Node *a, const Node *b) { return FeedIndex(a) < FeedIndex(b); });
        fed_.insert(data.begin(), data.end());
        return std::all_of(data.begin(), data.end(), [this](const Node *node) {
            toprope_tensor form = FormOf(DescOfData(*node));
            return Ok(toprope_graph_add_input(graph_, node->name.c_str(), &form));
        });
    }

    // Adds all that the outputs need.
    bool AddSources(std::vector<Link> waiting)
    {
        std::set<const Node *> seen;
        while (!waiting.empty()) {
            const Node &node = *waiting.back().node;
            waiting.pop_back();
            if (fed_.count(&node) || !seen.insert(&node).second)
                continue;
            if (IsData(node))
                return Refuse(node, ACL_ERROR_OP_INPUT_NOT_MATCH,
                              "this Data operator is missing from SetInputs");
            if (!(IsConstant(node) ? AddConstant(node) : AddNode(node)))
                return false;
            for (const auto &input : node.inputs)
                waiting.push_back(input.second);
        }
        return true;
    }

    bool AddConstant(const Node &node)
    {
        if (node.value.empty())
            return Refuse(node, ACL_ERROR_OP_ATTR_NOT_MATCH, "attribute value is missing");
        toprope_tensor value = FormOf(node.value[0]);
        return Ok(toprope_graph_add_constant(graph_, node.name.c_str(), &value));
    }

    bool AddNode(const Node &node)
    {
        std::vector<std::string> sources;
        for (const auto &input : node.inputs) {
            int index = 0;
            if (!Ok(toprope_input_index(node.type.c_str(), input.first.c_str(), &index)))
                return Blame(node);
            sources.resize(std::max(sources.size(), static_cast<size_t>(index) + 1));
            if (!Spell(input.second, sources[static_cast<size_t>(index)]))
                return false;
        }
        std::vector<const char *> names;
        names.reserve(sources.size());
        for (const std::string &source : sources)
            names.push_back(source.empty() ? nullptr : source.c_str());
        std::vector<toprope_attr> attrs;
        attrs.reserve(node.attrs.size());
        for (const auto &named : node.attrs) {
            const Attribute &a = named.second;
            attrs.push_back({named.first.c_str(),
                             a.kind,
                             a.integer,
                             a.real,
                             a.text.c_str(),
                             {a.ints.data()},
                             a.ints.size()});
        }
        return Ok(toprope_graph_add_node(graph_, node.name.c_str(), node.type.c_str(), names.data(),
                                         static_cast<int>(names.size()), attrs.data(),
                                         static_cast<int>(attrs.size())));
    }

    bool AddOutputs(const std::vector<Link> &outputs)
    {
        std::string source;
        return std::all_of(outputs.begin(), outputs.end(), [&](const Link &output) {
            return Spell(output, source) && Ok(toprope_graph_add_output(graph_, source.c_str()));
        });
    }

    bool Spell(const Link &link, std::string &source)
    {
        const Node &node = *link.node;
        int named = 0;
        if (!link.output.empty() && !IsData(node) && !IsConstant(node) &&
            !Ok(toprope_output_index(node.type.c_str(), link.output.c_str(), &named)))
            return Blame(node);
        source = node.name + ":" + std::to_string(link.index + static_cast<size_t>(named));
        return true;
    }

    bool Refuse(const Node &node, aclError status, const char *cause)
    {
        return Ok(toprope_report_error(status, ("node \"" + node.name + "\"").c_str(), cause));
    }

    // Follows a cause that names only an operator's type with the node's name.
    bool Blame(const Node &node)
    {
        return Refuse(node, status_, "it cannot be added to the graph");
    }

    toprope_graph *graph_ = nullptr;
    std::set<const Node *> fed_;
    aclError status_ = ACL_SUCCESS;
};

} // namespace detail

inline graphStatus Graph::WriteDot(const detail::Text &path) const
{
    detail::Built built;
    aclError status = detail::Builder::Build(*this, built);
    return static_cast<graphStatus>(
        status ? status : toprope_graph_write_dot(built.graph.get(), path.c_str()));
}

} // namespace ge

#endif
