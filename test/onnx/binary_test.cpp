// The binary form, and files of single tensors.
#include "dimguard/onnx/tensor_file.hpp"
#include "dimguard/support/limits.hpp"
#include "onnx/files.hpp"

using namespace files;
using namespace std::string_literals;
using dg::ElementType;
using dg::Tensor;
using dg::detail::encode_model;

namespace {

std::string tensor_of(ElementType type, std::int64_t count, const std::string& data) {
  return number(1, count) + number(2, static_cast<int>(type)) + nested(8, "w") + data;
}

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

}  // namespace

TEST_CASE("tensor data may be raw, packed or unpacked") {
  const std::string one = "\x00\x00\x80\x3F"s;
  const std::pair<std::string, const char*> cases[] = {
      {tensor_of(ElementType::Float, 2, nested(9, one + one)), "float[2] {1, 1}"},
      {tensor_of(ElementType::Float, 2, nested(4, one + one)), "float[2] {1, 1}"},
      {tensor_of(ElementType::Float, 2, '\x25' + one + nested(4, one)), "float[2] {1, 1}"},
      {tensor_of(ElementType::Int8, 2, number(5, -3) + number(5, 4)), "int8[2] {-3, 4}"},
      {tensor_of(ElementType::Int64, 2, nested(7, varint(300) + varint(1))), "int64[2] {300, 1}"},
      {tensor_of(ElementType::UInt32, 1, number(11, 4000000000)), "uint32[1] {4000000000}"},
      {tensor_of(ElementType::BFloat16, 1, number(5, 0xC000)), "bfloat16[1] {-2}"},
      {tensor_of(ElementType::Int2, 3, number(5, 0b111001)), "int2[3] {1, -2, -1}"},
      {tensor_of(ElementType::String, 2, nested(6, "a") + nested(6, "")), "string[2] {\"a\", \"\"}"},
      {tensor_of(ElementType::Float, 0, ""), "float[0] {}"},
      {nested(1, "\1\1") + number(2, 2) + nested(8, "w") + nested(9, "\7"), "uint8[1, 1] {7}"},
  };
  for (const auto& [encoded, expected] : cases) {
    CHECK(to_string(weight(decode(encode_model(decode(model_of(nested(5, encoded))))))) == expected);
  }
  CHECK(weight(decode(model_of(nested(5, tensor_of(ElementType::Bool, 1, nested(9, "\xFF")))))).bytes()[0] ==
        std::byte{1});
}

TEST_CASE("tensors whose data does not fit are refused") {
  const std::pair<std::string, const char*> cases[] = {
      {tensor_of(ElementType::Float, 2, nested(9, "1234")), "tensor 'w': a float[2] takes 8 bytes, but there are 4"},
      {tensor_of(ElementType::Float, 1, ""), "there are 0"},
      {tensor_of(ElementType::Float, 1, number(7, 1)), "there are 0"},
      {tensor_of(ElementType::Int64, 1LL << 40, number(7, 1)), "there are 1"},
      {tensor_of(ElementType::Undefined, 0, ""), "no element type"},
      {tensor_of(ElementType::String, 1, nested(9, "a")), "raw bytes"},
  };
  for (const auto& row : cases)
    check_refused<dg::ModelError>([&] { decode(model_of(nested(5, row.first))); }, row.second);
}

TEST_CASE("what we don't interpret survives, at every level") {
  std::vector<std::string> marks;
  const auto mark = [&](std::uint64_t field = 99) {
    return marks.emplace_back(nested(field, concat("mark ", marks.size(), '.')));
  };
  const std::string shape = nested(1, number(1, 2) + mark(3)) + mark();
  const std::string type = nested(1, number(1, 1) + nested(2, shape) + mark()) + mark(6);
  const std::string tensor = tensor_of(ElementType::UInt8, 1, nested(9, "x")) + mark(12) + mark();
  const std::string attribute = nested(1, "a") + number(3, 1) + number(20, 2) + mark(13);
  const std::string node =
      nested(1, "x") + nested(2, "y") + nested(4, "Op") + nested(7, "d") + nested(5, attribute) + mark(6) + mark();
  const std::string future_type = number(1, 3) + number(2, 77) + nested(8, "new") + mark(9);
  const std::string graph = nested(1, node) + nested(5, tensor) + nested(5, future_type) +
                            nested(11, nested(1, "x") + nested(2, type) + mark(3)) +
                            nested(12, nested(1, "y") + nested(2, nested(7, mark(2)))) + mark(10) + mark();
  const std::string function = nested(1, "F") + nested(10, "d") + mark(8) + mark();
  const Model model = decode(model_of(graph) + nested(25, function) + mark(6) + mark());
  CHECK_FALSE(weight(model, 1).has_data());
  const std::string saved = encode_model(model);
  for (const std::string& expected : marks) check_contains(saved, expected);
  CHECK(encode_model(decode(saved)) == saved);
}

TEST_CASE("a sparse initializer reads as dense, and is written as it came") {
  const auto sparse = [](const std::string& indices) {
    return model_of(nested(15, nested(1, tensor_of(ElementType::UInt8, 2, nested(9, "\5\6"))) +
                                   nested(2, number(2, 7) + indices) + number(3, 2) + number(3, 2)));
  };
  for (const std::string& indices : {number(1, 2) + nested(7, "\1\3"), nested(1, "\2\2") + nested(7, "\0\1\1\1"s)}) {
    const std::string saved = encode_model(decode(sparse(indices)));
    check_contains(saved, nested(9, "\5\6"));
    CHECK(to_string(weight(decode(saved))) == "uint8[2, 2] {0, 5, 0, 6}");
  }
  check_refused<dg::ModelError>([&] { decode(sparse(number(1, 2) + nested(7, "\1\4"))); },
                                "sparse tensor 'w': the index 4");
}

TEST_CASE("an attribute's value must be of its stated type") {
  const auto with = [](const std::string& attribute) {
    return decode(model_of(nested(1, nested(4, "Op") + nested(7, "d") + nested(5, nested(1, "a") + attribute))));
  };
  CHECK(with(nested(8, "\1\2")).main->first->attributes[0].integers == dg::Ints{1, 2});
  CHECK(with(number(20, 3)).main->first->attributes[0].payload->strings.size() == 1);
  check_refused<dg::ModelError>([&] { with(number(20, 1) + number(3, 1)); },
                                "its type is float, but its value is of type int");
  check_refused<dg::ModelError>([&] { with(number(20, 5)); }, "attribute 'a': it must hold one graph");
  check_refused<dg::ModelError>([&] { with(number(20, 50)); }, "no type that we know");
}

TEST_CASE("every truncation of a model is refused") {
  const std::string bytes = encode_model(parse("g (float[n] x) => (y) <float w = {1}> { y = Add(x, w) }"));
  for (std::size_t size = 0; size < bytes.size(); ++size) CHECK_THROWS_AS(decode(bytes.substr(0, size)), dg::Error);
  check_refused<dg::FileError>([&] { decode(bytes.substr(0, 20)); }, "truncated");
}

TEST_CASE("limits on the binary form") {
  std::string graph;
  std::string type;
  for (int i = 0; i < 200; ++i) {
    graph = nested(1, nested(4, "Op") + nested(7, "d") + nested(5, nested(1, "a") + nested(6, graph)));
    type = nested(4, nested(1, type));
  }
  check_refused<dg::LimitError>([&] { decode(model_of(graph)); }, "nested");
  check_refused<dg::LimitError>([&] { decode(model_of(nested(11, nested(1, "x") + nested(2, type)))); }, "nested");
  std::string nodes = nested(1, "");
  while (nodes.size() / 2 <= dg::limits::nodes + 1) nodes += nodes;
  nodes.resize(2 * (dg::limits::nodes + 1));
  check_refused<dg::LimitError>([&] { decode(model_of(nodes)); }, "nodes");
}

TEST_CASE("a file that is no model is told what it is") {
  const Folder folder;
  const std::pair<std::string, const char*> cases[] = {
      {"", "is empty"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS pointer"},
      {"\n<!DOCTYPE html>\n<html></html>", "HTML page"},
      {"PK\x03\x04\0\0archive/data.pkl"s, "PyTorch checkpoint"},
      {"\x80\x02\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20", "PyTorch checkpoint"},
      {"\x14\0\0\0ORTM\0\0"s, ".ort format"},
      {"\x40\0\0\0\0\0\0\0{\"w\":{}}"s, "safetensors"},
      {"\xFF\xFEg\0"s, "UTF-16"},
  };
  for (const char* name : {"m.onnx", "m.onnxtxt"}) {
    for (const auto& row : cases) check_refused<dg::FileError>([&] { read(folder.put(name, row.first)); }, row.second);
  }
  check_refused<dg::FileError>([&] { read(folder.put("m.onnx", "hello")); }, "m.onnx: the file is not an ONNX model");
  check_refused<dg::FileError>([&] { read(folder.put("m.onnx", "g (x) => (x) {}")); }, "ends in .onnxtxt");
  CHECK(read(folder.put("M.ONNXTXT", "g (x) => (x) {}")).main->name == "g");
  check_refused<dg::FileError>([&] { read(folder / "absent.onnx"); }, "absent.onnx: can't read: No such file");
  check_refused<dg::FileError>([&] { read(folder / "."); }, "is a folder");
}

TEST_CASE("tensor files give back what was written") {
  const Folder folder;
  const Tensor tensors[] = {
      Tensor::of<float>({2, 1}, {1.5F, -2}),
      Tensor::scalar<std::int64_t>(-7),
      Tensor::of<bool>({2}, {true, false}),
      Tensor(ElementType::Complex64, {0, 3}),
      Tensor::of<std::string>({2}, {"", "größe 层😀"}),
      Tensor::of<std::string>({1}, {"\xFF"}),
  };
  for (const Tensor& tensor : tensors) {
    for (const std::string name : {"t.pb", "t.npy"}) {
      dg::write_tensor(tensor, folder / name, "x");
      const dg::StoredTensor stored = dg::read_tensor(folder / name);
      CHECK(identical(stored.tensor, tensor));
      CHECK(stored.name == (name == "t.pb" ? "x" : ""));
    }
  }
  check_refused<dg::FileError>([&] { dg::write_tensor(Tensor(ElementType::BFloat16, {1}), folder / "b.npy"); },
                               "no type for bfloat16");
  CHECK(folder.listing() == "t.npy t.pb");
}

TEST_CASE("NumPy arrays in either order and byte order") {
  using dg::detail::decode_npy;
  CHECK(to_string(decode_npy(npy("{'descr': '>i2', 'fortran_order': False, 'shape': (2L,), }", "\1\0\0\2"s))) ==
        "int16[2] {256, 2}");
  CHECK(to_string(decode_npy(npy("{'shape':(2,3),'fortran_order':True,'descr':'|u1'}", "\1\4\2\5\3\6"))) ==
        "uint8[2, 3] {1, 2, 3, 4, 5, 6}");
  const std::pair<std::string, const char*> cases[] = {
      {npy("{'descr': '<f4', 'shape': (1000000000000,)}", "1234"), "but there are 4 bytes"},
      {npy("{'descr': '|O', 'shape': ()}", ""), "pickled"},
      {npy("{'descr': '<M8[s]', 'shape': ()}", ""), "no element type of ONNX"},
      {npy("{'descr': '<U0', 'shape': (9,)}", ""), "damaged"},
      {npy("{'descr': '<f4'", ""), "damaged"},
      {"\x93NUMPY", "truncated"},
  };
  for (const auto& row : cases) check_refused<dg::FileError>([&] { decode_npy(row.first); }, row.second);
}
