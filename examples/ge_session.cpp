// An ordinary GE IR program: masks a sum with MulNoNan, and checks the result. Nothing in it is
// particular to toprope. To build it by hand:
//
//     . build/sdk/set_env.sh
//     sdk=$ASCEND_HOME_PATH
//     c++ examples/ge_session.cpp -I$sdk/include/ge -L$sdk/lib64 -lgraph -lge_runner -o ge_session
#include "all_ops.h"
#include "ge_api.h"
#include "graph.h"

#include <cmath>
#include <iostream>

using namespace ge;

static Tensor MakeTensor(const std::vector<int64_t> &dims, const std::vector<float> &values)
{
    return Tensor(TensorDesc(Shape(dims), FORMAT_ND, DT_FLOAT),
                  reinterpret_cast<const uint8_t *>(values.data()), values.size() * sizeof(float));
}

// (x + bias) * mask, for any number of rows.
static Graph BuildGraph()
{
    TensorDesc rows(Shape({-1, 3}), FORMAT_ND, DT_FLOAT);
    auto x = op::Data("x").set_attr_index(0);
    x.update_input_desc_x(rows);
    x.update_output_desc_y(rows);
    auto mask = op::Data("mask").set_attr_index(1);
    mask.update_input_desc_x(rows);
    mask.update_output_desc_y(rows);
    auto bias = op::Const("bias").set_attr_value(MakeTensor({3}, {10, 20, 30}));
    auto sum = op::AddV2("sum").set_input_x1(x).set_input_x2(bias);
    auto masked = op::MulNoNan("masked").set_input_x1(sum).set_input_x2(mask);

    Graph graph("masked sum");
    std::vector<Operator> inputs{x, mask};
    std::vector<Operator> outputs{masked};
    graph.SetInputs(inputs).SetOutputs(outputs);
    return graph;
}

static bool Run(const std::map<AscendString, AscendString> &options)
{
    Session session(options);
    std::vector<Tensor> inputs{MakeTensor({2, 3}, {1, INFINITY, 3, NAN, 5, 6}),
                               MakeTensor({2, 3}, {1, 0, 2, 0, 1, -1})};
    std::vector<Tensor> outputs;
    if (session.AddGraph(0, BuildGraph()) != SUCCESS ||
        session.RunGraph(0, inputs, outputs) != SUCCESS) {
        std::cerr << GEGetErrorMsgV2().GetString() << "\n";
        return false;
    }
    const float *y = reinterpret_cast<const float *>(outputs[0].GetData());
    std::vector<float> result(y, y + outputs[0].GetSize() / sizeof(float));
    for (float value : result)
        std::cout << value << " ";
    bool is_right = result == std::vector<float>{11, 0, 66, 0, 25, -36};
    std::cout << (is_right ? "is right\n" : "is WRONG\n");
    return is_right;
}

int main()
{
    std::map<AscendString, AscendString> options{{"ge.exec.deviceId", "0"},
                                                 {"ge.graphRunMode", "1"}};
    if (GEInitialize(options) != SUCCESS)
        return 1;
    bool is_right = Run(options);
    return GEFinalize() == SUCCESS && is_right ? 0 : 1;
}
