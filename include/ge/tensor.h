// Shapes, descriptions and tensors in host memory.
#ifndef GE_TENSOR_H
#define GE_TENSOR_H

#include "ascend_string.h"
#include "ge_error_codes.h"
#include "types.h"

#include <algorithm>
#include <climits>
#include <functional>
#include <memory>
#include <new>

namespace ge
{

class Shape
{
  public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t> &dims) : dims_(dims) {}
    // Without this, Shape({4}) could mean a vector of four zeros.
    explicit Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
    size_t GetDimNum() const
    {
        return dims_.size();
    }
    int64_t GetDim(size_t axis) const
    {
        return axis < dims_.size() ? dims_[axis] : 0;
    }
    std::vector<int64_t> GetDims() const
    {
        return dims_;
    }

    graphStatus SetDim(size_t axis, int64_t extent)
    {
        if (axis >= dims_.size())
            return GRAPH_FAILED;
        dims_[axis] = extent;
        return GRAPH_SUCCESS;
    }

    // The number of elements: -1 if it is unknown or overflows and, as in GE, 0 for a scalar.
    int64_t GetShapeSize() const
    {
        int64_t count = dims_.empty() ? 0 : 1;
        for (int64_t extent : dims_)
            if (extent < 0 || __builtin_mul_overflow(count, extent, &count))
                return -1;
        return count;
    }

  private:
    std::vector<int64_t> dims_;
};

class TensorDesc
{
  public:
    TensorDesc() = default;
    explicit TensorDesc(const Shape &shape, Format format = FORMAT_ND, DataType type = DT_FLOAT)
    {
        Update(shape, format, type);
    }

    void Update(const Shape &shape, Format format = FORMAT_ND, DataType type = DT_FLOAT)
    {
        shape_ = shape;
        format_ = format;
        type_ = type;
    }

    Shape GetShape() const
    {
        return shape_;
    }
    void SetShape(const Shape &shape)
    {
        shape_ = shape;
    }
    Format GetFormat() const
    {
        return format_;
    }
    void SetFormat(Format format)
    {
        format_ = format;
    }
    DataType GetDataType() const
    {
        return type_;
    }
    void SetDataType(DataType type)
    {
        type_ = type;
    }
    std::string GetName() const
    {
        return name_;
    }
    void SetName(const detail::Text &name)
    {
        name_ = name;
    }
    int64_t GetSize() const
    {
        return size_;
    }
    void SetSize(int64_t bytes)
    {
        size_ = bytes;
    }

    // Data is never stored in another format or place, so these have nothing to change.
    Shape GetOriginShape() const
    {
        return shape_;
    }
    void SetOriginShape(const Shape &) {}
    Format GetOriginFormat() const
    {
        return format_;
    }
    void SetOriginFormat(Format) {}
    Placement GetPlacement() const
    {
        return kPlacementHost;
    }
    void SetPlacement(Placement) {}
    int64_t GetRealDimCnt() const
    {
        return static_cast<int64_t>(shape_.GetDimNum());
    }
    void SetRealDimCnt(int64_t) {}

  private:
    Shape shape_;
    Format format_ = FORMAT_ND;
    DataType type_ = DT_FLOAT;
    std::string name_;
    int64_t size_ = 0;
};

// Copies of a Tensor are the same tensor.
class Tensor
{
  public:
    using DeleteFunc = std::function<void(uint8_t *)>;

    Tensor() = default;
    explicit Tensor(const TensorDesc &desc)
    {
        SetTensorDesc(desc);
    }
    Tensor(const TensorDesc &desc, const std::vector<uint8_t> &data) : Tensor(desc)
    {
        SetData(data);
    }
    Tensor(const TensorDesc &desc, const uint8_t *data, size_t size) : Tensor(desc)
    {
        SetData(data, size);
    }

    TensorDesc GetTensorDesc() const
    {
        return state_->desc;
    }
    DataType GetDataType() const
    {
        return state_->desc.GetDataType();
    }
    const uint8_t *GetData() const
    {
        return state_->data.get();
    }
    uint8_t *GetData()
    {
        return state_->data.get();
    }
    size_t GetSize() const
    {
        return state_->size;
    }
    Tensor Clone() const
    {
        return Tensor(state_->desc, GetData(), GetSize());
    }

    graphStatus SetTensorDesc(const TensorDesc &desc)
    {
        state_->desc = desc;
        return GRAPH_SUCCESS;
    }

    graphStatus SetData(const std::vector<uint8_t> &data)
    {
        return SetData(data.data(), data.size());
    }

    graphStatus SetData(const uint8_t *data, size_t size)
    {
        uint8_t *copy = data || !size ? new (std::nothrow) uint8_t[size] : nullptr;
        if (!copy)
            return GRAPH_FAILED;
        std::copy_n(data, size, copy);
        return SetData(copy, size, std::default_delete<uint8_t[]>());
    }

    // Takes over the memory, with no copy.
    graphStatus SetData(uint8_t *data, size_t size, const DeleteFunc &release)
    {
        if (!release)
            return GRAPH_FAILED;
        state_->data = std::unique_ptr<uint8_t, DeleteFunc>(data, release);
        state_->size = size;
        return GRAPH_SUCCESS;
    }

  private:
    struct State {
        TensorDesc desc;
        std::unique_ptr<uint8_t, DeleteFunc> data;
        size_t size = 0;
    };
    std::shared_ptr<State> state_ = std::make_shared<State>();
};

namespace detail
{

inline toprope_tensor FormOf(const TensorDesc &desc)
{
    std::vector<int64_t> dims = desc.GetShape().GetDims();
    toprope_tensor form = TOPROPE_UNKNOWN;
    if (desc.GetDataType() != DT_UNDEFINED)
        form.dtype = static_cast<aclDataType>(desc.GetDataType());
    if (dims.size() != 1 || dims[0] != UNKNOWN_DIM_NUM)
        form.rank = static_cast<int>(std::min<size_t>(dims.size(), INT_MAX));
    std::copy_n(dims.begin(), std::min<size_t>(dims.size(), TOPROPE_MAX_RANK), form.dims);
    return form;
}

inline toprope_tensor FormOf(const Tensor &tensor)
{
    toprope_tensor form = FormOf(tensor.GetTensorDesc());
    form.data = const_cast<uint8_t *>(tensor.GetData());
    form.bytes = tensor.GetSize();
    return form;
}

} // namespace detail
} // namespace ge

#endif
