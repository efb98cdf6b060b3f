// The string of GE's signatures.
#ifndef GE_ASCEND_STRING_H
#define GE_ASCEND_STRING_H

#include <string>

namespace ge
{

class AscendString
{
  public:
    AscendString() = default;
    AscendString(const char *text) : text_(text ? text : "") {}
    const char *GetString() const
    {
        return text_.c_str();
    }
    size_t GetLength() const
    {
        return text_.size();
    }
    bool operator<(const AscendString &other) const
    {
        return text_ < other.text_;
    }
    bool operator==(const AscendString &other) const
    {
        return text_ == other.text_;
    }
    bool operator!=(const AscendString &other) const
    {
        return text_ != other.text_;
    }

  private:
    std::string text_;
};

namespace detail
{

// A parameter that takes any of the three spellings of a string.
struct Text : std::string {
    Text(const char *text) : std::string(text ? text : "") {}
    Text(const std::string &text) : std::string(text) {}
    Text(const AscendString &text) : std::string(text.GetString()) {}
};

} // namespace detail
} // namespace ge

#endif
