// A function for each operator: the table behind shape rules and kernels.
#pragma once

#include <string>
#include <vector>

#include "dimguard/ir/graph.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail {

/// Of two entries for one operator the later counts, whether they were added by code or by name.
template <class Entry>
class ByOperator {
 public:
  void add(Op op, Entry entry) {
    if (op == op::Other || op >= op_count) throw UsageError("op::Other is no one operator; give a domain and a name");
    standard_.resize(op_count);
    standard_[op] = std::move(entry);
  }

  void add(std::string domain, std::string op_type, Entry entry, int newest) {
    if (domain == std::string_view("ai.onnx")) domain.clear();
    const bool overrides_standard = domain.empty() && newest >= newest_opset && !standard_.empty();
    if (overrides_standard) standard_[find_op(op_type, newest_opset)] = nullptr;
    named_.push_back({std::move(domain), std::move(op_type), newest, std::move(entry)});
  }

  const Entry* find(Node node) const {
    if (!standard_.empty() && standard_[node.op()]) return &standard_[node.op()];
    for (std::size_t i = named_.size(); i-- > 0;) {
      const Named& named = named_[i];
      if (named.op_type == node.op_type() && named.domain == node.domain() && node.opset() <= named.newest) {
        return named.entry ? &named.entry : nullptr;
      }
    }
    return nullptr;
  }

 private:
  struct Named {
    std::string domain;
    std::string op_type;
    int newest;
    Entry entry;
  };
  std::vector<Entry> standard_;  // by code
  std::vector<Named> named_;
};

}  // namespace dimguard::detail
