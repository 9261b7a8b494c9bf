// The sizes of an MLIR function as formulas: one for each `index` value, and one for each axis of each tensor.
#pragma once

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

#include <dimguard/sizes.hpp>

namespace dg = dimguard;

/// The IR that the passes get. Like the passes, it takes index arithmetic not to overflow.
class SizedFunction {
 public:
  using Dims = llvm::SmallVector<dg::Dim>;

  /// An argument may name its axes, as in `{example.axes = ["batch", "height"]}`; one name is one size.
  template <class Policy>
  SizedFunction(mlir::func::FuncOp function, dg::SizeContext<Policy>& sizes) : function_(function) {
    const auto unknown = [&] { return sizes.declare("unknown" + std::to_string(unknowns_++)); };
    const auto describe = [&](mlir::Value value, mlir::ArrayAttr names) {
      // An index may be negative, and a symbol is not.
      if (value.getType().isIndex()) formulas_[value] = {unknown() - unknown()};
      const auto type = mlir::dyn_cast<mlir::RankedTensorType>(value.getType());
      for (unsigned axis = 0; type && axis < type.getRank(); ++axis) {
        const auto name = names && axis < names.size() ? mlir::dyn_cast<mlir::StringAttr>(names[axis]) : nullptr;
        if (!type.isDynamicDim(axis)) formulas_[value].emplace_back(type.getDimSize(axis));
        if (type.isDynamicDim(axis)) formulas_[value].push_back(name ? sizes.declare(name.str()) : unknown());
      }
    };
    for (const mlir::BlockArgument argument : function.getArguments()) {
      describe(argument, function.getArgAttrOfType<mlir::ArrayAttr>(argument.getArgNumber(), "example.axes"));
    }
    function.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* operation) {
      for (const mlir::Value operand : operation->getOperands()) {
        if (!formulas_.contains(operand)) describe(operand, nullptr);
      }
      if (Dims known = infer(operation); !known.empty()) formulas_[operation->getResult(0)] = std::move(known);
    });
  }

  /// Calls `visitor` on each operation of the type that it takes. It may erase that operation.
  template <class Visitor>
  void walk(const Visitor& visitor) {
    function_.walk(visitor);
  }
  Dims shape(mlir::Value tensor) const { return formulas_.lookup(tensor); }
  dg::Dim index(mlir::OpFoldResult index) const {
    if (const auto number = mlir::getConstantIntValue(index)) return *number;
    return formulas_.lookup(mlir::cast<mlir::Value>(index))[0];
  }
  /// Erases an operation whose result equals `value`.
  void replace(mlir::Operation* operation, mlir::Value value) {
    const mlir::Value result = operation->getResult(0);
    if (value.getType() != result.getType()) {
      const Dims sizes = shape(value);
      value = mlir::OpBuilder(operation).create<mlir::tensor::CastOp>(operation->getLoc(), result.getType(), value);
      formulas_[value] = sizes;
    }
    operation->replaceAllUsesWith(mlir::ValueRange{value});
    formulas_.erase(result);
    operation->erase();
  }

 private:
  /// Nothing for an operation that has no rule here.
  Dims infer(mlir::Operation* operation) const {
    Dims sizes;
    if (auto slice = mlir::dyn_cast<mlir::tensor::ExtractSliceOp>(operation)) {
      if (slice.getType().getRank() != slice.getSourceType().getRank()) return {};
      for (const mlir::OpFoldResult size : slice.getMixedSizes()) sizes.push_back(index(size));
    } else if (auto pad = mlir::dyn_cast<mlir::tensor::PadOp>(operation)) {
      for (const auto& [size, low, high] :
           llvm::zip(shape(pad.getSource()), pad.getMixedLowPad(), pad.getMixedHighPad())) {
        sizes.push_back(index(low) + size + index(high));
      }
    } else if (auto dim = mlir::dyn_cast<mlir::tensor::DimOp>(operation)) {
      const Dims all = shape(dim.getSource());
      const auto axis = static_cast<std::size_t>(dim.getConstantIndex().value_or(-1));
      if (axis < all.size()) sizes.push_back(all[axis]);
    } else if (operation->getNumOperands() == 2 && operation->getOperand(0).getType().isIndex() &&
               operation->getOperand(1).getType().isIndex()) {
      const dg::Dim a = index(operation->getOperand(0));
      const dg::Dim b = index(operation->getOperand(1));
      if (mlir::isa<mlir::arith::AddIOp>(operation)) return {a + b};
      if (mlir::isa<mlir::arith::SubIOp>(operation)) return {a - b};
      if (mlir::isa<mlir::arith::MulIOp>(operation)) return {a * b};
      if (mlir::isa<mlir::arith::FloorDivSIOp>(operation)) return {floor_div(a, b)};
      if (mlir::isa<mlir::arith::CeilDivSIOp>(operation)) return {ceil_div(a, b)};
      if (mlir::isa<mlir::arith::MinSIOp>(operation)) return {min(a, b)};
      if (mlir::isa<mlir::arith::MaxSIOp>(operation)) return {max(a, b)};
    }
    return sizes;
  }

  mlir::func::FuncOp function_;
  llvm::DenseMap<mlir::Value, Dims> formulas_;
  int unknowns_ = 0;
};
