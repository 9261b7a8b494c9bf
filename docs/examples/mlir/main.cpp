// Passes over MLIR: `mlir_passes FILE.mlir [--align]` prints the file without the slices and pads that do nothing.
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

#include "function_sizes.hpp"

struct DropIdleSlices {
  using needs = dg::Needs<>;
  void operator()(SizedFunction& function, dg::SizeAccess<needs>& sizes) const {
    function.walk([&](mlir::tensor::ExtractSliceOp slice) {
      dg::Cond idle{slice.getType().getRank() == slice.getSourceType().getRank()};
      for (const auto& [whole, offset, size, stride] :
           llvm::zip(function.shape(slice.getSource()), slice.getMixedOffsets(), slice.getMixedSizes(),
                     slice.getMixedStrides())) {
        idle = idle && function.index(offset) == 0 && function.index(size) == whole && function.index(stride) == 1;
      }
      if (sizes.proven(idle)) function.replace(slice, slice.getSource());
    });
  }
};

struct DropIdlePads {
  using needs = dg::Needs<>;
  void operator()(SizedFunction& function, dg::SizeAccess<needs>& sizes) const {
    function.walk([&](mlir::tensor::PadOp pad) {
      dg::Cond idle{!pad.getNofold()};
      for (const auto& [low, high] : llvm::zip(pad.getMixedLowPad(), pad.getMixedHighPad())) {
        idle = idle && function.index(low) == 0 && function.index(high) == 0;
      }
      if (sizes.proven(idle)) function.replace(pad, pad.getSource());
    });
  }
};

// It specializes: afterwards the function is right only where its height, like the example's, is a multiple of 8.
struct AlignHeight {
  using needs = dg::Needs<dg::ExamplesOf<"height">>;
  void operator()(SizedFunction& /*function*/, dg::SizeAccess<needs>& sizes) const {
    sizes.guard(sizes.dim<"height">() % 8 == 0);
  }
};

using Protecting = dg::PerDimension<dg::Oblivious, dg::Dynamic<"batch">, dg::Dynamic<"height">>;
using Specializing = dg::PerDimension<dg::Backed, dg::Dynamic<"batch">, dg::Auto<"height">>;

void protect(mlir::func::FuncOp operation) {
  dg::SizeContext<Protecting> sizes;
  SizedFunction function(operation, sizes);
#ifdef FAIL_SPECIALIZING_PASS
  // error: an Oblivious program has no example sizes
  dg::Pipeline{AlignHeight{}}.run(function, sizes);
#endif
  dg::Pipeline{DropIdleSlices{}, DropIdlePads{}}.run(function, sizes);
}

void specialize(mlir::func::FuncOp operation) {
  dg::SizeContext<Specializing> sizes(dg::example<"height">(64));
  SizedFunction function(operation, sizes);
  dg::Pipeline{AlignHeight{}, DropIdleSlices{}, DropIdlePads{}}.run(function, sizes);
  for (const dg::Guard& guard : sizes.guards()) llvm::outs() << "// only where " << to_string(guard.cond) << '\n';
}

int main(int argc, char** argv) {
  const bool align = argc == 3 && std::string_view(argv[2]) == "--align";
  if (argc != 2 && !align) {
    llvm::errs() << "usage: mlir_passes FILE.mlir [--align]\n";
    return 2;
  }
  mlir::MLIRContext context;
  context.loadDialect<mlir::arith::ArithDialect, mlir::func::FuncDialect, mlir::tensor::TensorDialect>();
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(argv[1], &context);
  if (!module) return 1;
  module->walk(align ? specialize : protect);
  if (mlir::failed(mlir::verify(*module))) return 1;
  module->print(llvm::outs());
}
