// Lesson 7: your own IR.
#include <dimguard/sizes.hpp>
#include <iostream>

namespace dg = dimguard;

// for (i = 0; i < trips; ++i) buffer[index]
struct Access {
  std::string trips;
  std::string index;
  std::string length;  // of the buffer
  bool checked = true;
};

struct DropBoundsChecks {
  using needs = dg::Needs<>;
  void operator()(std::vector<Access>& accesses, dg::SizeAccess<needs>& sizes) const {
    for (Access& access : accesses) {
      dg::SizeScope body = sizes.scope();
      body.index("i", sizes.parse_dim(access.trips));
      const dg::Dim index = body.parse_dim(access.index);
      if (body.proven(index >= 0 && index < body.parse_dim(access.length))) access.checked = false;
    }
  }
};

int main() {
  dg::SizeContext<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>> sizes;
  sizes.declare("rows");
  sizes.declare("columns");
  sizes.assume(sizes.parse_cond("columns >= 1"));

  std::vector<Access> accesses{
      {"rows", "i * columns", "rows * columns"},      // the first column
      {"rows * columns", "i // columns", "rows"},     // the row of each element
      {"rows", "i * columns + 1", "rows * columns"},  // the second column, which may not be there
  };
  dg::Pipeline{DropBoundsChecks{}}.run(accesses, sizes);

  for (const Access& access : accesses) std::cout << access.index << (access.checked ? ": checked\n" : ": safe\n");
  return !accesses[0].checked && !accesses[1].checked && accesses[2].checked ? 0 : 1;
}
