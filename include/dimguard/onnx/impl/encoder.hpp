// Building a protobuf message around bytes that stay where they are.
//
// protozero's own writer does not fit: it drops empty messages, such as a scalar's shape, and it copies every weight.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "dimguard/support/impl/huge_pages.hpp"

namespace dimguard::detail::proto {

static_assert(std::endian::native == std::endian::little, "dimguard: tensors are mapped as ONNX stores them");

class Encoder {
 public:
  void reserve(std::size_t bytes) { reserve_large(own_, bytes); }

  void integer(std::uint32_t field, std::int64_t value) {
    key(field, protozero::pbf_wire_type::varint);
    varint(static_cast<std::uint64_t>(value));
  }

  template <class Float>
  void real(std::uint32_t field, Float value) {
    key(field, sizeof(Float) == 4 ? protozero::pbf_wire_type::fixed32 : protozero::pbf_wire_type::fixed64);
    fields({std::bit_cast<std::array<char, sizeof(Float)>>(value).data(), sizeof(Float)});
  }

  void bytes(std::uint32_t field, std::string_view value) {
    key(field, protozero::pbf_wire_type::length_delimited);
    varint(value.size());
    fields(value);
  }

  void bytes_if_any(std::uint32_t field, std::string_view value) {
    if (!value.empty()) bytes(field, value);
  }

  /// Like `bytes`, but a large `value` is not copied, and so must outlive the encoder.
  void borrowed_bytes(std::uint32_t field, std::string_view value) {
    if (value.size() < 4096) return bytes(field, value);
    key(field, protozero::pbf_wire_type::length_delimited);
    varint(value.size());
    loans_.push_back({used_, value});
    borrowed_size_ += value.size();
  }

  /// Whole fields that are encoded already.
  void fields(std::string_view encoded) {
    if (encoded.empty()) return;
    std::memcpy(room_for(encoded.size()), encoded.data(), encoded.size());
    used_ += encoded.size();
  }

  /// A nested message of the fields that `body` adds.
  template <class Body>
  void message(std::uint32_t field, const Body& body) {
    key(field, protozero::pbf_wire_type::length_delimited);
    varint(0);
    const std::size_t start = used_;
    const std::size_t size_before = size();
    body();
    const std::size_t length = size() - size_before;
    if (length < 0x80) {
      own_[start - 1] = static_cast<char>(length);
    } else {
      widen_length(start, length);
    }
  }

  std::size_t size() const { return used_ + borrowed_size_; }

  /// Gives `sink` the message piece by piece.
  template <class Sink>
  void emit(const Sink& sink) const {
    const std::string_view own(own_.data(), used_);
    std::size_t done = 0;
    for (const Loan& loan : loans_) {
      sink(own.substr(done, loan.position - done));
      sink(loan.bytes);
      done = loan.position;
    }
    sink(own.substr(done));
  }

  std::string joined() const {
    std::string all;
    reserve_large(all, size());
    emit([&](std::string_view piece) { all += piece; });
    return all;
  }

 private:
  struct Loan {
    std::size_t position;  // in `own_`
    std::string_view bytes;
  };

  /// The string grows in steps, since appending each byte to it took a fifth of the time of inferring a file.
  char* room_for(std::size_t bytes) {
    if (used_ + bytes > own_.size()) own_.resize(used_ + bytes + std::min<std::size_t>(used_, 4096));
    return own_.data() + used_;
  }

  void varint(std::uint64_t value) {
    used_ += static_cast<std::size_t>(protozero::add_varint_to_buffer(room_for(protozero::max_varint_length), value));
  }
  void key(std::uint32_t field, protozero::pbf_wire_type type) {
    varint(field << 3U | static_cast<std::uint32_t>(type));
  }

  void widen_length(std::size_t start, std::size_t length) {
    std::array<char, protozero::max_varint_length> digits{};
    const auto count = static_cast<std::size_t>(protozero::add_varint_to_buffer(digits.data(), length));
    room_for(count);
    std::memmove(own_.data() + start - 1 + count, own_.data() + start, used_ - start);
    std::memcpy(own_.data() + start - 1, digits.data(), count);
    used_ += count - 1;
    for (auto loan = loans_.rbegin(); loan != loans_.rend() && loan->position >= start; ++loan) {
      loan->position += count - 1;
    }
  }

  std::string own_;
  std::size_t used_ = 0;  // of `own_`
  std::vector<Loan> loans_;
  std::size_t borrowed_size_ = 0;
};

}  // namespace dimguard::detail::proto
