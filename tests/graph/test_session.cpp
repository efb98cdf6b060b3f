// The C++ face.
#include "all_ops.h"
#include "ge_api.h"
#include "graph/graph.h"

#include <csetjmp>
#include <cstdarg>
#include <cstring>
extern "C" {
#include <cmocka.h>
}

using namespace ge;
using Ints = std::vector<int32_t>;

static Tensor Vector(const Ints &values)
{
    TensorDesc desc(Shape({static_cast<int64_t>(values.size())}), FORMAT_ND, DT_INT32);
    return Tensor(desc, reinterpret_cast<const uint8_t *>(values.data()), values.size() * 4);
}

static Operator Known(const Ints &values)
{
    return op::Const().set_attr_value(Vector(values));
}

// Empty if the graph is refused.
static Ints Run(const std::vector<Operator> &inputs, const std::vector<Operator> &outputs,
                const std::vector<Tensor> &feeds)
{
    Session session({});
    std::vector<Tensor> results;
    if (session.AddGraph(7, Graph("test").SetInputs(inputs).SetOutputs(outputs)) != SUCCESS ||
        session.RunGraph(7, feeds, results) != SUCCESS)
        return {};
    const int32_t *values = reinterpret_cast<const int32_t *>(results.at(0).GetData());
    return Ints(values, values + results[0].GetSize() / 4);
}

static void AssertRefused(const Ints &result, const char *words)
{
    std::string message = GEGetErrorMsg();
    if (!result.empty() || message.find(words) == std::string::npos)
        fail_msg("\"%s\" lacks \"%s\"", message.c_str(), words);
}

static void setters_reach_the_operators(void **)
{
    auto x = op::Data("x:0").set_attr_index(0);
    auto table = op::Data("table").set_attr_index(1);
    auto axis = Known({0});
    auto sums = op::Cumsum().set_input_x(x).set_input_axis(axis).set_attr_exclusive(true);
    auto picked = op::GatherV2().set_input_x(sums, "y").set_input_indices(Known({-1, 1}));
    picked.set_input_axis(axis, 0).set_attr_negative_index_support(true);
    auto row =
        op::MapIndex().set_input_x(picked).set_input_data_seq(table).set_attr_transpose(true);
    auto real = op::Cast().set_input_x(row).set_attr_dst_type(DT_FLOAT16);
    auto back = Operator("back", "Cast").SetInput("x", real).SetAttr("dst_type", DT_INT32);
    std::vector<Tensor> feeds{Vector({1, 2, 3}), Vector({0, 0, 3, 0, 0, 1})};
    assert_true(Run({table, x}, {picked}, feeds) == (Ints{3, 1}));
    assert_true(Run({table, x}, {}, feeds) == Ints{2});
}

static void mistakes_name_their_node(void **)
{
    auto x = op::Data("x");
    x.update_output_desc_y(TensorDesc(Shape({-1}), FORMAT_ND, DT_FLOAT));
    auto sum = op::AddV2("sum").set_input_x1(x);
    AssertRefused(Run({x}, {sum}, {}), "node \"sum\" (AddV2): input x2 is missing");
    sum.set_input_x2(x);
    AssertRefused(Run({}, {sum}, {}), "\"x\": this Data operator is missing from SetInputs");
    AssertRefused(Run({op::Data("x")}, {sum}, {Vector({1})}), "missing from SetInputs");
    AssertRefused(Run({x}, {sum}, {Vector({1})}), "feed 0 is i32[1], but input \"x\" is f32[-1]");
    AssertRefused(Run({x}, {Operator("odd", "Plus").SetInput("x", x)}, {}), "node \"odd\"");
    AssertRefused(Run({}, {op::Const("unset")}, {}), "\"unset\": attribute value is missing");
    sum.set_input_x2(op::Identity("loop").set_input_x(sum));
    AssertRefused(Run({x}, {sum}, {}), "closes a cycle");
    auto deep = op::Data("deep");
    deep.update_input_desc_x(TensorDesc(Shape(std::vector<int64_t>(9, 1))));
    AssertRefused(Run({deep}, {deep}, {}), "input \"deep\" has rank 9");
}

static void a_constant_keeps_the_value_that_it_was_given(void **)
{
    Tensor value = Vector({1});
    auto first = op::Const().set_attr_value(value);
    value.SetData(Vector({10}).GetData(), 4);
    auto second = op::Const().set_attr_value(value);
    assert_true(Run({}, {op::Add().set_input_x1(first).set_input_x2(second)}, {}) == Ints{11});
}

static void a_new_format_leaves_an_input_as_it_was(void **)
{
    auto open = op::Data("open");
    auto bound = op::Data("bound");
    bound.update_output_desc_y(Vector({1, 2}).GetTensorDesc());
    for (Operator x : {open, bound}) {
        TensorDesc desc = x.GetInputDescByName("x");
        desc.SetFormat(FORMAT_NCHW);
        x.UpdateInputDesc("x", desc);
        assert_true(Run({x}, {x}, {Vector({1, 2})}) == (Ints{1, 2}));
    }
    AssertRefused(Run({bound}, {bound}, {Vector({1, 2, 3})}), "\"bound\" is i32[2]");
}

static void a_session_keeps_its_graphs(void **)
{
    Session session({});
    Graph graph("constant");
    graph.SetOutputs({Known({5})});
    std::vector<Tensor> results;
    assert_int_equal(session.AddGraph(1, graph), SUCCESS);
    assert_int_not_equal(session.AddGraph(1, graph), SUCCESS);
    assert_int_equal(session.RunGraph(1, {}, results), SUCCESS);
    assert_int_equal(session.RemoveGraph(1), SUCCESS);
    assert_int_not_equal(session.RunGraph(1, {}, results), SUCCESS);
    assert_memory_equal(results.at(0).GetData(), Ints{5}.data(), 4);
}

static void a_deep_graph_needs_no_deep_stack(void **)
{
    Operator one = Known({1});
    Operator last = one;
    for (int i = 0; i < 100000; i++)
        last = op::Add().set_input_x1(last).set_input_x2(one);
    assert_true(Run({}, {last}, {}) == Ints{100001});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(setters_reach_the_operators),
        cmocka_unit_test(mistakes_name_their_node),
        cmocka_unit_test(a_constant_keeps_the_value_that_it_was_given),
        cmocka_unit_test(a_new_format_leaves_an_input_as_it_was),
        cmocka_unit_test(a_session_keeps_its_graphs),
        cmocka_unit_test(a_deep_graph_needs_no_deep_stack),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
