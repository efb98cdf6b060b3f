// GE's Session, over toprope/graph.h. Options are accepted and change nothing.
#ifndef GE_GE_API_H
#define GE_GE_API_H

#include "graph.h"

#include <mutex>

namespace ge
{

// The library readies itself on first use, and a Session frees all that it made.
template <class Options = std::map<AscendString, AscendString>> Status GEInitialize(const Options &)
{
    return 0;
}

inline Status GEFinalize()
{
    return 0;
}

// This thread's first unread error, then its latest. Reading clears it.
inline std::string GEGetErrorMsg()
{
    return toprope_recent_error();
}
inline AscendString GEGetErrorMsgV2()
{
    return toprope_recent_error();
}
inline std::string GEGetWarningMsg()
{
    return "";
}
inline AscendString GEGetWarningMsgV2()
{
    return "";
}

// Safe from many threads at once.
class Session
{
  public:
    template <class Options = std::map<AscendString, AscendString>>
    explicit Session(const Options &)
    {
    }

    // Takes a copy of the graph as it is now, and checks its structure.
    template <class Options = std::map<AscendString, AscendString>>
    Status AddGraph(uint32_t id, const Graph &graph, const Options & = Options())
    {
        detail::Built built;
        aclError status = detail::Builder::Build(graph, built);
        if (status == ACL_SUCCESS)
            status = toprope_graph_check(built.graph.get());
        if (status != ACL_SUCCESS)
            return static_cast<Status>(status);
        std::lock_guard<std::mutex> lock(mutex_);
        return graphs_.emplace(id, built).second ? 0 : Refuse(id, "is in this session already");
    }

    Status AddGraphWithCopy(uint32_t id, const Graph &graph)
    {
        return AddGraph(id, graph);
    }

    Status RemoveGraph(uint32_t id)
    {
        std::lock_guard<std::mutex> lock(mutex_);
        return graphs_.erase(id) ? 0 : Refuse(id, "is not in this session");
    }

    bool IsGraphNeedRebuild(uint32_t) const
    {
        return false;
    }

    // Compiles the graph for these inputs ahead of their first run.
    Status BuildGraph(uint32_t id, const std::vector<Tensor> &inputs)
    {
        return Use(id, inputs, [](const detail::Built &built, const Forms &feeds) {
            return toprope_graph_compile(built.graph.get(), feeds.data(), Count(feeds), nullptr);
        });
    }

    // Replaces `outputs`, unless it fails.
    Status RunGraph(uint32_t id, const std::vector<Tensor> &inputs, std::vector<Tensor> &outputs)
    {
        return Use(id, inputs, [&outputs](const detail::Built &built, const Forms &feeds) {
            return Run(built, feeds, outputs);
        });
    }

  private:
    using Forms = std::vector<toprope_tensor>;
    static int Count(const Forms &forms)
    {
        return static_cast<int>(forms.size());
    }

    static Status Refuse(uint32_t id, const std::string &problem)
    {
        std::string text = "graph " + std::to_string(id) + " " + problem;
        return static_cast<Status>(
            toprope_report_error(ACL_ERROR_INVALID_PARAM, "Session", text.c_str()));
    }

    template <class Action>
    Status Use(uint32_t id, const std::vector<Tensor> &inputs, Action action)
    {
        std::unique_lock<std::mutex> lock(mutex_);
        if (!graphs_.count(id))
            return Refuse(id, "is not in this session");
        detail::Built built = graphs_[id];
        lock.unlock();
        Forms feeds;
        feeds.reserve(inputs.size());
        for (const Tensor &input : inputs)
            feeds.push_back(detail::FormOf(input));
        return static_cast<Status>(action(built, feeds));
    }

    static aclError Run(const detail::Built &built, const Forms &feeds,
                        std::vector<Tensor> &outputs)
    {
        toprope_graph *graph = built.graph.get();
        Forms results(built.outputs);
        aclError status =
            toprope_graph_infer(graph, feeds.data(), Count(feeds), results.data(), Count(results));
        std::vector<Tensor> made;
        for (size_t i = 0; i < results.size() && status == ACL_SUCCESS; i++)
            status = Allocate(results[i], made);
        if (status == ACL_SUCCESS)
            status = toprope_graph_run_on_host(graph, feeds.data(), Count(feeds), results.data(),
                                               Count(results));
        if (status == ACL_SUCCESS)
            outputs.swap(made);
        return status;
    }

    static aclError Allocate(toprope_tensor &result, std::vector<Tensor> &made)
    {
        Shape shape(std::vector<int64_t>(result.dims, result.dims + result.rank));
        TensorDesc desc(shape, FORMAT_ND, static_cast<DataType>(result.dtype));
        desc.SetSize(static_cast<int64_t>(result.bytes));
        made.emplace_back(desc);
        uint8_t *data = new (std::nothrow) uint8_t[result.bytes];
        if (!data)
            return toprope_report_error(ACL_ERROR_BAD_ALLOC, "Session", "no memory for an output");
        made.back().SetData(data, result.bytes, std::default_delete<uint8_t[]>());
        result.data = data;
        return ACL_SUCCESS;
    }

    std::mutex mutex_;
    std::map<uint32_t, detail::Built> graphs_;
};

} // namespace ge

#endif
