// The first slice and the first pad do nothing at any size. The second pad does nothing where the height is a multiple
// of 8, and the second slice undoes it.
func.func @tiles(%x: tensor<?x?xf32> {example.axes = ["batch", "height"]}) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : tensor<?x?xf32>
  %height = tensor.dim %x, %c1 : tensor<?x?xf32>
  %tiles = arith.ceildivsi %height, %c8 : index
  %rounded = arith.muli %tiles, %c8 : index

  %clamped = arith.minsi %height, %rounded : index
  %whole = tensor.extract_slice %x[0, 0] [%batch, %clamped] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>

  %tail = arith.subi %rounded, %height : index
  %overshoot = arith.floordivsi %tail, %c8 : index
  %same = tensor.pad %whole low[0, 0] high[0, %overshoot] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>

  %padded = tensor.pad %same low[0, 0] high[0, %tail] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %cropped = tensor.extract_slice %padded[0, 0] [%batch, %height] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  return %cropped : tensor<?x?xf32>
}
